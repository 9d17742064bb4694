"""Records cuda.rocnb on an NVIDIA GPU, without the names of this machine and its folders."""

import subprocess
import tempfile
from pathlib import Path

import rocnb
from rocnb.options import Options

HERE = Path(__file__).resolve().parent

with tempfile.TemporaryDirectory() as folder:
    program = Path(folder, "steps")
    flags = ["-O2", "-lineinfo", "-arch=native"]
    subprocess.run(["nvcc", *flags, HERE / "main.cu", "-o", program], check=True)
    rocnb.arm(device="nvidia")
    capture = rocnb.launch([program], block=21, regions="steps", name="CUDA", sample_hz=0).capture


def without_folder(table, *columns):
    raw = capture[table]
    return raw.assign(**{name: raw[name].str.replace(f"{HERE}/", "") for name in columns})


anonymous = capture.replace(
    processes=capture["processes"].assign(host=None),
    gpus=capture["gpus"].assign(bus_address=None),
    listing=without_folder("listing", "file", "frames"),
    sources=without_folder("sources", "file"),
)
rocnb.Profile(anonymous, Options()).save(HERE / "cuda.rocnb")
