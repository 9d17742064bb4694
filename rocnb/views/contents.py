"""What a result shows, from the top. A function that has nothing to show yields nothing.

The answer comes first: the findings, and then what the user asked to collect. The rest is folded.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from rocnb.capture import Capture
from rocnb.views.model.parts import Section, Track, ViewSettings
from rocnb.views.sections import findings, kernels, ranks, timeline, tracks
from rocnb.views.sections.counters import metrics
from rocnb.views.sections.host import gpu, threads
from rocnb.views.sections.model import communication, compiled, library, memory, modules, operators
from rocnb.views.sections.sampling import source, stalls, traces
from rocnb.views.sections.tuning import declared

Sections = Callable[[Capture, ViewSettings], Iterable[Section]]


def folded(make: Sections) -> Sections:
    """A click away, unless it warns, only says why it is empty, or is the first evidence."""

    def sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
        for section in make(capture, settings):
            stays = section.warnings or not (section.tables or section.chart)
            yield section if stays else replace(section, collapsed=True)

    return sections


def _timeline(capture: Capture, settings: ViewSettings) -> Iterable[Section]:
    return timeline.Timeline(capture, TRACKS).sections()


TRACKS: list[Callable[[Capture], Iterable[Track]]] = [
    threads.stack_tracks,
    tracks.region_tracks,
    tracks.call_tracks,
    tracks.kernel_tracks,
    tracks.copy_tracks,
    memory.memory_tracks,
    gpu.reading_tracks,
]
SECTIONS: list[Sections] = [
    findings.finding_sections,
    memory.memory_sections,
    ranks.rank_sections,
    # Above the tables that it narrows, so that it stays under the pointer.
    folded(_timeline),
    kernels.kernel_sections,
    folded(declared.size_sections),
    declared.declared_sections,
    operators.operator_sections,
    modules.module_sections,
    folded(operators.roofline_sections),
    folded(compiled.compiled_sections),
    folded(communication.communication_sections),
    folded(communication.copy_sections),
    stalls.stall_sections,
    source.source_sections,
    traces.wave_sections,
    traces.loop_sections,
    metrics.block_sections,
    threads.stack_sections,
    threads.call_sections,
    folded(gpu.python_sections),
    folded(library.library_sections),
    folded(gpu.idle_sections),
    folded(stalls.mix_sections),
    folded(kernels.region_sections),
    threads.overhead_sections,
]
LIST_STATS: list[Sections] = [kernels.kernel_sections, kernels.dispatch_sections]
