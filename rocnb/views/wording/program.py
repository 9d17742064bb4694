"""The wording of findings about a whole program. Advice is in the user's own framework."""

from typing import Any

import pandas as pd

from rocnb.views.model.formats import plural, short_duration, size
from rocnb.views.wording.kernels import Texts, Wording

_NEARLY_ALL = 0.8  # of a finding's time, for it to be said to be in one place
_WAITS = {
    "pytorch": "Keep the value on the GPU, as in `total += loss.detach()`, and read it once after "
    "the loop.",
    "jax": "Keep the arrays, and call float() or jax.device_get once after the loop.",
    "cupy": "Keep the value in a CuPy array, and call .get() or .item() once after the loop.",
    None: "Keep the values on the GPU, and copy them once after the loop.",
}
_EXPLICIT_WAITS = {
    "pytorch": "Drop the synchronize() from the loop. To time a step, use torch.cuda.Event.",
    "jax": "Call block_until_ready once, after the loop.",
    "cupy": "Drop the synchronize() from the loop. To time a step, use cupy.cuda.Event.",
    None: "Synchronise once after the loop, or order the work with streams and events.",
}
_EXPOSING = {"synchronisation": "the wait", "allocation": "the freeing of memory"}
_DATA_DEPENDENT = {
    "aten::nonzero": "Use torch.where or multiply by the mask, so that the shape is fixed.",
    "aten::index": "Use torch.where or multiply by the mask, so that the shape is fixed.",
    "aten::masked_select": "Use torch.where or multiply by the mask, so that the shape is fixed.",
    "aten::repeat_interleave": "Give it output_size.",
    "aten::bincount": "Count with scatter_add_ into a tensor of a fixed size.",
    "aten::_unique2": "Sort instead, or find the distinct values once outside the loop.",
}
_COPIES = {
    "pytorch": "Make the tensor once outside the loop, or copy from pin_memory() with "
    "non_blocking=True.",
    "jax": "Call jax.device_put once, outside the loop.",
    "cupy": "Make the array once outside the loop, or copy from pinned memory on a stream.",
    None: "Copy once outside the loop, or from pinned memory with {api}MemcpyAsync.",
}
_UPLOADS = {
    "pytorch": "Use pin_memory=True in the DataLoader, or pin the tensor once, and copy with "
    "non_blocking=True.",
    "jax": 'Keep the data on the GPU, or in a sharding with memory_kind="pinned_host".',
    "cupy": "Copy from an array made by cupyx.empty_pinned.",
    None: "Allocate the host's buffer with {pinned}, and copy with {api}MemcpyAsync.",
}
_DOWNLOADS = _UPLOADS | {
    "pytorch": "Make one buffer with pin_memory=True, and fill it with "
    "buffer.copy_(x, non_blocking=True).",
    "cupy": "Pass get() an `out` made by cupyx.empty_pinned.",
}
_ALLOCATIONS = {
    "pytorch": "Drop any empty_cache(), reuse pinned buffers, and keep shapes steady so that the "
    "allocator can reuse its blocks.",
    "jax": "Leave XLA's allocator and its preallocation on, and donate buffers.",
    "cupy": "Leave CuPy's memory pool on, and do not free its blocks in the loop.",
    None: "Allocate once and reuse the memory, or use {api}MallocAsync.",
}
_LAUNCHES = {
    "pytorch": 'Use larger batches or torch._foreach operators, or torch.compile(mode="reduce-'
    'overhead") or torch.cuda.graph.',
    "jax": "Put the loop under jax.jit, with lax.scan or vmap.",
    "cupy": "Work on whole arrays, or fuse the steps with cupy.fuse or an ElementwiseKernel.",
    None: "Launch fewer, larger kernels, or capture them once with {api}StreamBeginCapture and "
    "replay the graph.",
}
_RECOMPILES = {
    "pytorch": "For torch.compile, pad to a few shapes or pass dynamic=True; TORCH_LOGS=recompiles "
    "gives the reason. For Triton, do not make a value that changes a tl.constexpr.",
    "jax": "Pad to a few shapes, make the jitted function once, and keep changing values out of "
    "static_argnums. jax_explain_cache_misses gives the reason.",
    "cupy": "Build the kernel once, and pass what changes as an argument.",
    None: "Compile once outside the loop, and pass what changes as an argument.",
}
_NARROWER = {
    "pytorch": (
        'run it under torch.autocast("cuda", torch.bfloat16)',
        "set torch.backends.{}.allow_tf32 = True",
    ),
    "jax": ("cast its operands to jnp.bfloat16", 'give it precision="tensorfloat32"'),
    "cupy": ("convert its operands to float16", None),
}
_FUSING = {
    "pytorch": "Put them under torch.compile, or use the fused operator if PyTorch has one.",
    "jax": "Put them under one jax.jit.",
    "cupy": "Put them under cupy.fuse, or write them as one ElementwiseKernel.",
}


def _advice(f: Any, choices: dict[str | None, str]) -> str:
    return choices[f.framework].format(**f.runtime)


def _at(f: Any) -> str:
    """Where no sample or call shows the place, only the call that came next is known."""
    if not (f.location or f.operator):
        return ""
    place = f.location or f"`{f.operator}`"
    if not getattr(f, "seen", True):
        return f", before {place}"
    word = "at" if f.location else "in"
    return f" {word} {place}" if f.site_share > _NEARLY_ALL else f", most of all {word} {place}"


def _host_time(f: Any, what: str) -> str:
    each = " over all processes" if f.processes > 1 else ""
    stretches = plural(f.stretches, "stretch", "stretches")
    return f"The host spends {short_duration(f.host_ns)} {what}, in {stretches}{each}."


def _synchronisation(f: Any) -> Texts:
    message = f"The host waits for the GPU{_at(f)}, so the GPU runs out of work."
    evidence = f"It waits {plural(f.waits, 'time')}{f', in `{f.operator}`' if f.operator else ''}."
    if f.operator in _DATA_DEPENDENT:
        why = " The size of that operator's result depends on the data."
        return message, _DATA_DEPENDENT[f.operator], evidence + why
    reads = f.downloads or f.operator
    if f.waits < 3:
        first = "Keep the value on the GPU, or read it" if reads else "Drop the wait, or wait"
        return message, f"{first} when no more work follows.", evidence
    return message, _advice(f, _WAITS if reads else _EXPLICIT_WAITS), evidence


def _blocking_copy(f: Any) -> Texts:
    advice = _advice(f, _COPIES)
    if f.waits < 3:
        advice = _advice(f, _DOWNLOADS if f.downloads else _UPLOADS)
    elif f.downloads:
        advice = "Collect the results on the GPU and copy them once, or copy to pinned memory "
        advice += "without blocking."
    return (
        f"The GPU runs no kernels during and after blocking copies{_at(f)}.",
        advice,
        f"{plural(f.waits, 'copy holds', 'copies hold')} the host until all earlier work is done.",
    )


def _pageable(f: Any) -> Texts:
    down, rate = f.down_bytes > f.bytes / 2, size(f.bytes / max(f.copy_ns, 1) * 1e9)
    doubt = " The capture does not say that the memory was pageable, but the copies behave so."
    return (
        f"Copies {'to' if down else 'from'} pageable memory{_at(f)} run at {rate}/s.",
        _advice(f, _DOWNLOADS if down else _UPLOADS),
        f"{plural(f.copies, 'copy', 'copies')} of {size(f.bytes)} in all took "
        f"{short_duration(f.copy_ns)}, and the host waited for them.{doubt * bool(f.inferred)}",
    )


def _loading(f: Any) -> Texts:
    source = "the DataLoader" if f.is_loader else "its input iterator"
    if not f.is_loader and f.is_queue:
        source = "its input from another thread or process"
        advice = "What makes the items is slower than the GPU, so a longer queue will not help. "
        advice += "Make each item cheaper, or run more producers: as processes, if they run Python."
    elif not f.is_loader:
        advice = "Prepare the next items ahead, in a thread or in worker processes, or cache them."
        advice += " A DataLoader does that with num_workers." * (f.framework == "pytorch")
    elif f.workers == 0:
        source += ", which has no workers,"
        advice = "Give it num_workers, such as 4 or 8, and persistent_workers=True."
    elif f.workers is None:
        advice = "Raise num_workers, or make each item cheaper to load."
    else:
        workers = plural(f.workers, "worker") if f.workers > 0 else "its workers"
        advice = f"It is too slow with {workers}: add more if there are cores for them, or make "
        advice += "each item cheaper to load."
        if f.first_ns > f.host_ns / 2:
            advice = f"Most of the wait is for the first batch from {workers}: keep them running "
            advice += "with persistent_workers=True."
    message = f"The GPU waits for {source}{_at(f)}".rstrip(",").replace(",,", ",")
    inside = f" Most of that is at {f.item_location}." if f.item_location else ""
    return f"{message}.", advice, _host_time(f, "fetching") + inside


def _first_calls(f: Any) -> Texts:
    others = f" and {plural(f.calls - 1, 'other first call')}" * (f.calls > 1)
    what = f"launch of `{f.next_kernel}`" if f.next_kernel else f"`{f.call}`"
    return (
        f"The GPU idles in the first {what}{_at(f) * bool(f.location)}{others}.",
        "A first call may start the runtime or load a kernel, once in each process. Warm up "
        "before what you time or record.",
        _host_time(f, "inside the runtime") + " No later call of the kind is nearly as slow.",
    )


_WAITING = {
    "lock": (
        "waits for another thread",
        "Make what it waits for quicker, or launch the GPU's next work before waiting.",
    ),
    "gil": ("waits for the GIL", "Move the other threads' Python work to processes."),
    "blocked": (
        "is asleep or in I/O",
        "Start what it waits for earlier, or launch the GPU's next work before waiting.",
    ),
}


def _host_work(f: Any) -> Texts:
    if f.call:
        return _first_calls(f)
    where = _at(f)
    if f.region and not (f.seen and f.location):
        where = f"{'' if f.region_share > 0.5 else ', most of all'} in `{f.region}`"
    advice = "Make that work quicker, move it to another thread or process, or launch first so "
    advice += "that the two overlap."
    when = ""
    if f.first_ns > f.host_ns / 2:
        when, advice = " before the first launch", "Make that work quicker, or keep its result."
    elif f.last_ns > f.host_ns / 2:
        when, advice = " after the last launch", "Make that work quicker, or do it on the GPU."
    if not f.seen and not f.region and f.longest_ns > f.host_ns / 2 and f.next_kernel:
        where = f", mostly in one pause before `{f.next_kernel}`"
        if f.starts_library and not when:
            advice = "That is the kernel's first launch, so its library may have been starting. "
            advice += "Warm up before what you time or record, to tell."
    if when and not f.seen:
        where = ""
    sleeps, evidence = f.sleeps and f.site_share > _NEARLY_ALL, _host_time(f, "on it")
    if sleeps:
        advice = "Drop the sleep, or launch the next work before it."
    elif f.state in _WAITING:
        advice, evidence = _WAITING[f.state][1], _host_time(f, "waiting")
        advice += " --sample shows all threads' stacks." * (f.is_live and not f.has_stacks)
    elif f.is_live and not f.has_stacks:
        advice += " --sample shows what it is, and whether it waits for I/O or another thread."
    if f.seen and f.location and f.site_share <= _NEARLY_ALL:
        evidence += f" That line has {f.site_share:.0%} of the time that counts."
    if f.exposed_by:
        kind, place = f.exposed_by
        what = _EXPOSING.get(kind, "the copy") + f" at {place}" * bool(place)
        evidence += f" The GPU would hide most of it but for {what}, so one fix does for both."
    doing = "sleeps" if sleeps else _WAITING[f.state][0] if f.state in _WAITING else "works"
    return f"The GPU idles while the host {doing}{when}{where}.", advice, evidence


def _launch_bound(f: Any) -> Texts:
    advice = _advice(f, _LAUNCHES)
    if f.graphed > f.launches / 2:
        advice = "These come from graphs already: put more work in each one, such as several steps."
    evidence = f"The host needs {short_duration(f.host_ns / f.stretches)} for each of "
    evidence += f"{f.stretches:,} launches, "
    evidence += "without the profiler's cost." if f.is_live else "if tracing added 5 µs to each."
    return f"Launch-bound: the GPU outruns the launches{_at(f)}.", advice, evidence


def _compilation(f: Any) -> Texts:
    later = "A later run of the cell is free of that."
    return (
        f"The GPU waits while code is compiled or loaded{_at(f)}.",
        later if f.origin == "cell" else "Record after a warm-up step to leave that out.",
        _host_time(f, "on it"),
    )


def _call(f: Any) -> str:
    return f"`{f.operator}` on {f.shapes} takes {short_duration(f.kernel_ns)}"


def _rate(flops_per_s: float | None) -> str:
    return "an unknown rate" if flops_per_s is None else f"{flops_per_s / 1e12:,.0f} TFLOP/s"


def _matrix_units(f: Any) -> Texts:
    what = {"gemm": "GEMMs", "convolution": "Convolutions"}.get(f.category, "Attention's GEMMs")
    how, tf32 = _NARROWER[f.framework or "pytorch"]
    advice = f"If the accuracy allows, {how}"
    if f.precision == "float64":
        advice = "If the accuracy allows, convert the tensors to float32 or bfloat16"
    elif f.precision == "float32" and f.has_tf32 and f.category != "attention" and tf32:
        advice += ", or " + tf32.format("cudnn" if f.category == "convolution" else "cuda.matmul")
    if f.shapes is None:
        seen = f"`{f.longest}` takes {short_duration(f.kernel_ns)}, and its name gives its type"
    else:
        seen = f"{_call(f)}, at {_rate(f.flops_per_s)}"
    return (
        f"{what} run in {f.precision}{_at(f)}, and miss the GPU's quickest matrix mode.",
        f"{advice}.",
        f"{seen}. The peak is {_rate(f.peak_flops_per_s)} in {f.precision}, and "
        f"{_rate(f.quick_flops_per_s)} in bfloat16.",
    )


def _chain(f: Any) -> Texts:
    names = [name.removeprefix("aten::") for name in f.operators]
    moves = "is" if f.bytes is None else f"moves {size(f.bytes)}:"
    return (
        f"{len(names)} memory-bound operators in a row pass large tensors on{_at(f)}.",
        "Give the optimizer fused=True." if f.in_optimizer else _FUSING[f.framework or "pytorch"],
        f"{plural(f.chains, 'chain takes', 'chains take')} {short_duration(f.kernel_ns)}. "
        f"The longest {moves} {', '.join(names[:10])}{'…' if names[10:] else ''}.",
    )


def _communication(f: Any) -> Texts:
    advice = "Run collectives on a stream of their own, beside compute that does not need them."
    if f.framework == "pytorch":
        advice = (
            "Overlap them with compute: async_op=True, smaller DDP buckets or FSDP's prefetching. "
            "When accumulating gradients, use no_sync()."
        )
    elif f.framework == "jax":
        advice = "Turn on XLA's latency-hiding scheduler, or shard so that less is exchanged."
    doubt = "" if f.matched else " That includes any waiting for other ranks."
    return (
        f"Collectives run with no compute beside them{_at(f)}.",
        advice,
        f"On a GPU, {short_duration(f.exposed_ns)} of their time is exposed and "
        f"{short_duration(f.overlapped_ns)} is overlapped.{doubt}",
    )


def _lock(f: Any) -> Texts:
    advice = "Hold it for less time, or give each thread data of its own and merge at the end."
    waited, run = short_duration(f.wait_ns), short_duration(f.span_ns)
    if f.lock is None:
        return (
            f"Threads wait {waited} for a Python lock{f' at {f.location}' if f.location else ''}.",
            advice,
            f"That is the sum for {plural(f.threads, 'thread')}, in a run of {run}.",
        )
    where = f", most of all in `{f.caller}`" if pd.notna(f.caller) else ""
    return (
        f"Threads wait {waited} for the lock `{f.lock}`{where}.",
        advice,
        f"They found it taken {f.count:,} times, in a run of {run}.",
    )


WORDING: Wording = {
    "synchronisation": _synchronisation,
    "blocking_copy": _blocking_copy,
    "pageable_copies": _pageable,
    "data_loading": _loading,
    "host_work": _host_work,
    "launch_bound": _launch_bound,
    "allocation": lambda f: (
        f"The GPU waits while memory is allocated or freed{_at(f)}.",
        _advice(f, _ALLOCATIONS),
        _host_time(f, "in those calls"),
    ),
    "compilation": _compilation,
    "recompilation": lambda f: (
        f"Code is compiled again and again{_at(f)}.",
        _advice(f, _RECOMPILES),
        _host_time(f, "compiling"),
    ),
    "matrix_units_unused": _matrix_units,
    "unaligned_shapes": lambda f: (
        f"A GEMM size of {f.size:,}{_at(f)} misses the quick kernels.",
        f"Pad that size to {f.good_size}, and slice the result if need be.",
        f"{_call(f)}, at {_rate(f.flops_per_s)} of the peak of {_rate(f.peak_flops_per_s)}. "
        "The quick kernels need rows that are multiples of 16 bytes.",
    ),
    "unfused_chain": _chain,
    "exposed_communication": _communication,
    "lock_contention": _lock,
}
