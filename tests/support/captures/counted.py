"""Captures with made-up counters."""

from rocnb.capture import Capture, Metadata

MI300X = {
    "name": "AMD Instinct MI300X",
    "arch": "gfx942",
    "compute_units": 304,
    "simds_per_cu": 4,
    "waves_per_simd": 8,
    "wave_size": 64,
    "clock_mhz": 2100,
    "xcds": 8,
    "shader_engines": 32,
}
MI250X = MI300X | {
    "name": "AMD Instinct MI250X",
    "arch": "gfx90a",
    "compute_units": 110,
    "clock_mhz": 1700,
    "xcds": 1,
    "shader_engines": 8,
}
MI355X = MI300X | {
    "name": "AMD Instinct MI355X",
    "arch": "gfx950",
    "compute_units": 256,
    "clock_mhz": 2400,
}


def launch(kernel="k", ns=100_000, grid=1 << 20, gpu=0, **counters):
    return {"kernel": kernel, "ns": ns, "grid": grid, "gpu": gpu, "counters": counters}


def counted(*launches, gpus=(MI300X,), **metadata):
    names = list(dict.fromkeys(each["kernel"] for each in launches))
    starts = [place * 10**9 for place in range(len(launches))]
    read = [
        (place + 1, *pair)
        for place, each in enumerate(launches)
        for pair in each["counters"].items()
    ]
    return Capture.build(
        Metadata("cell", vendor="amd", **metadata),
        processes={"process": [1]},
        gpus={
            "process": 1,
            "gpu": range(len(gpus)),
            **{name: [gpu.get(name) for gpu in gpus] for name in MI300X},
        },
        symbols={"process": 1, "symbol_id": range(len(names)), "name": names, "vgprs": 8},
        dispatches={
            "process": 1,
            "dispatch_id": range(1, len(launches) + 1),
            "symbol_id": [names.index(each["kernel"]) for each in launches],
            "gpu": [each["gpu"] for each in launches],
            "start_ns": starts,
            "end_ns": [start + each["ns"] for start, each in zip(starts, launches, strict=True)],
            "grid_x": [each["grid"] for each in launches],
            "workgroup_x": 256,
            **dict.fromkeys(("grid_y", "grid_z", "workgroup_y", "workgroup_z"), 1),
        },
        counters={
            "process": 1,
            **{
                name: [row[place] for row in read]
                for place, name in enumerate(("dispatch_id", "counter", "value"))
            },
        },
    )
