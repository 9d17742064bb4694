"""What a result shows, from the top. A function that has nothing to show yields nothing."""

from collections.abc import Callable, Iterable

from rocnb.analysis import Capture
from rocnb.views import findings, kernels, metrics, source, stalls, stragglers, tracks
from rocnb.views.sections import Section, Track, ViewSettings

Sections = Callable[[Capture, ViewSettings], Iterable[Section]]

ABOVE_TIMELINE: list[Sections] = [
    kernels.kernel_sections,
    stragglers.straggler_sections,
    stalls.stall_sections,
    source.source_sections,
]
TRACKS: list[Callable[[Capture], Iterable[Track]]] = [
    tracks.region_tracks,
    tracks.call_tracks,
    tracks.kernel_tracks,
    tracks.copy_tracks,
]
BELOW_TIMELINE: list[Sections] = [
    findings.finding_sections,
    metrics.block_sections,
    stalls.mix_sections,
    kernels.region_sections,
]
LIST_STATS: list[Sections] = [kernels.kernel_sections, kernels.dispatch_sections]
