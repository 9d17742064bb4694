"""Turns functions of any number of images into instructions with their source lines."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from rocnb.arch.isa import cubins
from rocnb.arch.isa.hsaco.clauses import with_own_lines
from rocnb.arch.isa.hsaco.disassembler import Code, disassemble
from rocnb.arch.isa.hsaco.dwarf import source_lines
from rocnb.arch.isa.hsaco.elf import CodeObject
from rocnb.arch.isa.image import Bytes, CodeObjectError, Excerpt, Image, Listing
from rocnb.arch.isa.tools import Tick


def read_image(image: Bytes) -> Image:
    return cubins.Cubin(image) if cubins.is_cubin(image) else CodeObject(image)


def decode(
    excerpts: Sequence[Excerpt], tick: Tick = lambda: None, cuda_folders: Sequence[Path] = ()
) -> dict[Excerpt, Listing]:
    """A function that cannot be decoded gets an empty listing, whose `problem` says why."""
    listings = cubins.decode([e for e in excerpts if cubins.is_cubin(e.header)], tick, cuda_folders)
    by_arch: dict[str, list[Excerpt]] = defaultdict(list)
    for excerpt in excerpts:
        if excerpt not in listings:
            by_arch[excerpt.arch].append(excerpt)
    by_image: dict[Image | None, dict[Excerpt, Code]] = defaultdict(dict)
    for own in by_arch.values():
        try:
            for excerpt, code in zip(own, disassemble(own, tick), strict=True):
                by_image[excerpt.image][excerpt] = code
        except CodeObjectError as error:
            listings |= dict.fromkeys(own, Listing.failed(error))
    for image, codes in by_image.items():
        tick()
        listings |= _with_lines(image, codes)
    return listings


def _with_lines(image: Image | None, codes: dict[Excerpt, Code]) -> dict[Excerpt, Listing]:
    problem = None
    if isinstance(image, CodeObject):
        in_order = sorted(codes, key=lambda excerpt: excerpt.function.start)
        offsets = [e.function.start + at for e in in_order for at in codes[e][0].tolist()]
        try:
            frames, checksums = source_lines(image, offsets)
        except CodeObjectError as error:
            problem = f"Some kernels have no source lines. {error}"
        else:
            listings, end = {}, 0
            for excerpt in in_order:
                start, end = end, end + len(codes[excerpt][0])
                own = with_own_lines(codes[excerpt][1], frames[start:end])
                listings[excerpt] = Listing(*codes[excerpt], own, checksums)
            return listings
    return {excerpt: Listing(*code, (), problem=problem) for excerpt, code in codes.items()}
