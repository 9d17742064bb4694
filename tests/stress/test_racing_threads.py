import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.backends import SIMULATED
from support.effort import EFFORT

import rocnb

THREADS, STEPS = 16, 120


class Model:
    def __init__(self, selected):
        self.selected, self.open, self.paused = selected, 0, False

    def after(self, action, name=None):
        if action in ("open", "close") and name in self.selected:
            self.open += 1 if action == "open" else -1
            self.paused = self.paused and self.open > 0
        elif action == "resume" or (action == "pause" and (self.open or not self.selected)):
            self.paused = action == "pause"
        return not self.paused and bool(self.open or not self.selected)


def race(gpu, seed):
    """Launches take no lock. One during which the model changes its mind may go either way."""
    selected = [(), ("a",), ("a", "b")][seed % 3]
    markers = gpu.markers(["rocnb", "vendor", "legacy"][seed // 3 % 3])
    model, lock, started, verdicts = Model(selected), threading.Lock(), [], {}
    history, settled = [model.after("begin")], [0]

    def change(call, *event):
        history.append(model.after(*event))
        result = call()
        settled[0] = len(history) - 1
        return result

    def work(thread):
        chance, pushed = random.Random(seed * THREADS + thread), []
        own = gpu.markers("rocnb") if seed // 3 % 3 == 0 else markers
        for step in range(STEPS):
            if chance.random() < 0.7:
                number, first = thread * STEPS + step + 1, settled[0]
                gpu.launch("A", number, streams[thread % 4])
                verdicts[number] = set(history[first:])
                continue
            name, action = chance.choice("abcdef"), chance.randrange(8)
            with lock:
                if action == 0 and len(pushed) < 1:
                    change(lambda name=name: own.push(name), "open", name)
                    pushed.append(name)
                elif action in (1, 2, 3) and pushed:
                    change(own.pop, "close", pushed.pop())
                elif action == 4 and len(started) < 3:
                    started.append((name, change(lambda name=name: own.start(name), "open", name)))
                elif action == 5 and started:
                    name, handle = started.pop(chance.randrange(len(started)))
                    change(lambda handle=handle: own.stop(handle), "close", name)
                elif action > 5:
                    word = ("pause", "resume")[action - 6]
                    change(getattr(own, word), word)
        with lock:
            while pushed:
                change(own.pop, "close", pushed.pop())

    streams = [gpu.stream() for _ in range(4)]
    with rocnb.profile(regions=selected or None) as p, ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(work, range(THREADS)))
    for _, handle in started:
        markers.stop(handle)
    return verdicts, p


@pytest.mark.device(only=(*SIMULATED, "amd"))
def test_the_kept_launches_are_those_of_the_model(gpu):
    sys.setswitchinterval(1e-4)
    certain = {True: 0, False: 0}
    for seed in range(9 * EFFORT):
        verdicts, p = race(gpu, seed)
        kept = (p.dispatches["grid_x"] // 256).tolist()
        assert len(kept) == len(set(kept)) == len(verdicts) - p.completeness.skipped
        for number, possible in verdicts.items():
            assert (number in kept) in possible, (seed, number)
            certain[number in kept] += len(possible) == 1
    sys.setswitchinterval(0.005)
    assert min(certain.values()) > 500
