"""Regions and idle time in asyncio tasks, which share one thread."""

import asyncio
import inspect
import os
import threading

import pytest

import rocnb


def regions_of(profile):
    table = profile.dispatches[["kernel", "region"]].astype("string").fillna("")
    return dict(zip(table["kernel"], table["region"], strict=True))


def launches_in(profile):
    return dict(zip(profile.regions["name"], profile.regions["launches"], strict=True))


async def side_by_side(*jobs):
    """Each job gets a function that waits until all of them have called it."""
    arrived, everyone = [], asyncio.Event()

    async def meet():
        arrived.append(None)
        if len(arrived) == len(jobs):
            everyone.set()
        await everyone.wait()

    await asyncio.gather(*(job(meet) for job in jobs))


@pytest.mark.parametrize("style", ["block", "decorator", "started", "to_thread"])
def test_each_task_has_its_own_region_inside_its_creators(gpu, style):
    done = []

    def job(name, kernel):
        async def work(meet):
            await meet()
            if style == "to_thread":
                await asyncio.to_thread(gpu.launch, kernel)
            else:
                gpu.launch(kernel)
            done.append(kernel)
            while len(done) < 3:
                await asyncio.sleep(0)

        async def inside(meet):
            with (rocnb.start_region if style == "started" else rocnb.region)(name):
                await work(meet)

        if name is None:
            return work
        return rocnb.region(name)(work) if style == "decorator" else inside

    async def main():
        with rocnb.region("all"):
            await side_by_side(job("a", "A"), job("b", "B"), job(None, "C"))
        gpu.launch("D")

    with rocnb.profile() as p, rocnb.region("run"):
        asyncio.run(main())
    assert regions_of(p) == {"A": "a", "B": "b", "C": "all", "D": "run"}
    assert launches_in(p) == {"run": 4, "all": 3, "a": 1, "b": 1}


def test_another_thread_joins_a_tasks_region_only_where_that_is_the_one_open(gpu):
    def on_a_thread(kernel):
        thread = threading.Thread(target=gpu.launch, args=[kernel])
        thread.start()
        thread.join()

    async def job(meet):
        with rocnb.region("either"):
            await meet()
            on_a_thread("B") if not seen else None
            seen.append(None)
            await asyncio.sleep(0)

    async def main():
        with rocnb.region("all"):
            with rocnb.region("alone"):
                on_a_thread("A")
            await side_by_side(job, job)

    seen = []
    with rocnb.profile() as p:
        asyncio.run(main())
    assert regions_of(p) == {"A": "alone", "B": "all"}


def test_a_selected_region_keeps_only_its_own_tasks_launches(gpu):
    def job(name, kernel):
        async def work(meet):
            with rocnb.region(name):
                await meet()
                gpu.launch(kernel)
                await asyncio.sleep(0)

        return work

    with rocnb.profile(regions="a") as p:
        asyncio.run(side_by_side(job("a", "A"), job("b", "B")))
    assert (regions_of(p), p.completeness.skipped) == ({"A": "a"}, 1)


def test_idle_time_belongs_to_the_innermost_await(gpu):
    async def fetch():
        lines.append(inspect.currentframe().f_lineno + 1)
        await asyncio.sleep(0.05)

    async def main():
        for _ in range(5):
            gpu.launch("A")
            await fetch()

    lines = []
    with rocnb.profile() as p:
        asyncio.run(main())
    assert p.python_lines.sort_values("idle_ns")["python_line"].iloc[-1] == lines[0]


def test_ranges_that_stay_open_hold_all_later_launches_once(gpu):
    with rocnb.profile() as p:
        for number in range(3000):
            rocnb.start_region("request" if number % 2 else f"step {number}")
            gpu.launch("A")
    counts = launches_in(p)
    assert (counts["request"], counts["step 0"], counts["step 2998"]) == (2999, 3000, 2)
    assert p.dispatches["region"].tolist()[-2:] == ["step 2998", "request"]


def test_odd_bytes_in_names_are_kept(gpu):
    names = [os.fsdecode(b"caf\xe9"), os.fsdecode(b"caf\xe8"), "a\0b"]
    stop = threading.Event()
    thread = threading.Thread(target=stop.wait, name=names[0])
    with rocnb.profile(sample=True) as p:
        thread.start()
        for name in names:
            with rocnb.region(name):
                gpu.launch("A")
    stop.set()
    assert p.dispatches["region"].tolist() == ["caf\\udce9", "caf\\udce8", "a\\x00b"]
    assert "caf\\udce9" in p.capture["threads"]["name"].tolist()
