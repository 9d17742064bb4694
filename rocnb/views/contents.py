"""What a result shows, from the top. A function that has nothing to show yields nothing."""

from collections.abc import Callable, Iterable

from rocnb.analysis import Capture
from rocnb.views.model.parts import Section, Track, ViewSettings
from rocnb.views.sections import findings, kernels, metrics, source, stalls, stragglers, tracks
from rocnb.views.sections.host import gpu as host_gpu
from rocnb.views.sections.host import threads as host_threads

Sections = Callable[[Capture, ViewSettings], Iterable[Section]]

ABOVE_TIMELINE: list[Sections] = [
    kernels.kernel_sections,
    stragglers.straggler_sections,
    stalls.stall_sections,
    source.source_sections,
    host_threads.stack_sections,
    host_gpu.python_sections,
    host_threads.call_sections,
]
TRACKS: list[Callable[[Capture], Iterable[Track]]] = [
    host_threads.stack_tracks,
    tracks.region_tracks,
    tracks.call_tracks,
    tracks.kernel_tracks,
    tracks.copy_tracks,
    host_gpu.reading_tracks,
]
BELOW_TIMELINE: list[Sections] = [
    findings.finding_sections,
    host_gpu.idle_sections,
    metrics.block_sections,
    stalls.mix_sections,
    kernels.region_sections,
    host_threads.overhead_sections,
]
LIST_STATS: list[Sections] = [kernels.kernel_sections, kernels.dispatch_sections]
