"""Compile HIP source into a linked code object with line tables."""

import importlib.util
import logging
import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from rocnb.arch.isa.tools import llvm_tool
from rocnb.errors import CompileError
from rocnb.processes import unprofiled_environment

_PRELUDE = Path(__file__).parent / "include"

Command = Sequence[str | Path]


def compile_source(
    source: str,
    *,
    filename: str,
    arch: str,
    first_line: int = 1,
    flags: Sequence[str] = (),
    rocm: Path | None = None,
) -> bytes:
    """Line tables and errors place `source` at `first_line` of `filename`, which need not exist.

    The clang and headers of `rocm` are used if it has them, and otherwise ziglang and our prelude.
    """
    options = [
        *("-x", "hip", "-std=c++17", "-O3", "-gline-tables-only", "-fno-color-diagnostics"),
        *(f"--offload-arch={arch}", "--offload-device-only", "--no-gpu-bundle-output"),
        # A fixed id makes equal source give an equal image, and so one row in the kernel table.
        *("-cuid=rocnb", "-iquote", str(Path(filename).parent), "-include", "hip/hip_runtime.h"),
        *flags,
        "-",
    ]
    escaped = "".join(f"\\{byte:03o}" for byte in os.fsencode(filename))
    placed = f'#line {first_line} "{escaped}"\n{source}\n'
    with tempfile.TemporaryDirectory(prefix="rocnb-") as folder:
        image = Path(folder, "kernels.hsaco")
        if rocm and (clang := rocm_compiler(rocm)):
            _run([*clang, *options, "-o", image], placed)
        else:
            _compile_with_zig(placed, options, arch, image)
        return image.read_bytes()


def rocm_compiler(rocm: Path) -> Command | None:
    """The clang of this ROCm with the paths that it needs, if it has clang and HIP's headers."""
    clang = llvm_tool(rocm, "clang++")
    if clang is None or not (rocm / "include/hip/hip_runtime.h").exists():
        return None
    paths = [f"--rocm-path={rocm}", f"--hip-path={rocm}", "-isystem", f"{rocm}/include"]
    # TheRock keeps the device libraries where clang does not look for them.
    if (bitcode := rocm / "lib/llvm/amdgcn/bitcode").is_dir():
        paths.append(f"--rocm-device-lib-path={bitcode}")
    return [clang, *paths]


def _compile_with_zig(source: str, options: Command, arch: str, image: Path) -> None:
    package = importlib.util.find_spec("ziglang")
    if package is None or package.origin is None:
        raise CompileError(
            "No HIP compiler was found.",
            "Set ROCM_PATH to a ROCm that has clang and HIP's headers, or get a small one with: "
            "pip install 'rocnb[sim]'",
        )
    zig = Path(package.origin).with_name("zig")
    clang: Command = [zig, "clang", "-mcode-object-version=5"]
    bare = ["-nogpulib", "-nogpuinc", "-nostdinc", "-ffreestanding", "-fbuiltin"]
    headers: Command = ["-isystem", _PRELUDE, "-isystem", zig.parent / "lib/include"]
    # By way of assembly, since clang's driver cannot find the lld inside zig.
    assembly, unlinked = image.with_suffix(".s"), image.with_suffix(".o")
    _run([*clang, *bare, *headers, *options, "-S", "-o", assembly], source)
    target = ["--target=amdgcn-amd-amdhsa", f"-mcpu={arch}", "-Wa,--no-warn"]
    _run([*clang, *target, "-c", assembly, "-o", unlinked])
    _run([zig, "ld.lld", "-shared", "--no-undefined", unlinked, "-o", image])


def _run(command: Command, source: str = "") -> None:
    try:
        done = subprocess.run(
            command,
            input=source,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=unprofiled_environment(),
        )
    except OSError as error:
        raise CompileError(f"The compiler did not start: {error}.", "Reinstall it.") from error
    messages = done.stderr.strip()
    if done.returncode:
        raise CompileError(messages or f"{command[0]} ended with status {done.returncode}.")
    if messages:
        logging.getLogger("rocnb").warning("%s", messages)
