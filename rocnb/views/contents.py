"""What a result shows, from the top. A function that has nothing to show yields nothing."""

from collections.abc import Callable, Iterable

from rocnb.capture import Capture
from rocnb.views.model.parts import Section, Track, ViewSettings
from rocnb.views.sections import findings, kernels, ranks, tracks
from rocnb.views.sections.counters import metrics
from rocnb.views.sections.host import gpu, threads
from rocnb.views.sections.sampling import source, stalls

Sections = Callable[[Capture, ViewSettings], Iterable[Section]]

ABOVE_TIMELINE: list[Sections] = [
    kernels.kernel_sections,
    ranks.rank_sections,
    stalls.stall_sections,
    source.source_sections,
    threads.stack_sections,
    gpu.python_sections,
    threads.call_sections,
]
TRACKS: list[Callable[[Capture], Iterable[Track]]] = [
    threads.stack_tracks,
    tracks.region_tracks,
    tracks.call_tracks,
    tracks.kernel_tracks,
    tracks.copy_tracks,
    gpu.reading_tracks,
]
BELOW_TIMELINE: list[Sections] = [
    findings.finding_sections,
    gpu.idle_sections,
    metrics.block_sections,
    stalls.mix_sections,
    kernels.region_sections,
    threads.overhead_sections,
]
LIST_STATS: list[Sections] = [kernels.kernel_sections, kernels.dispatch_sections]
