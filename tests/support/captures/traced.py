"""Thread traces with made-up timings, written as rocprofv3's decoder writes them."""

import csv
import json

HEADER = "ISA, _, LineNumber, Source, Codeobj, Vaddr, Hit, Latency, Stall, Idle"
START = 0x1000
MFMA = "v_mfma_f32_32x32x8_f16 v[0:15], v[20:21], v[22:23], v[0:15]"


def write_trace(parent, code, ran, *, name="k", dispatch=1, waves=1, awaited=(), agent=7):
    """Returns the folder. Instruction n is at START + 8n, on line n + 1 of k.hip.

    Each wave runs `ran`: positions in `code`, or pairs of a position and its stall. `awaited` has
    pairs of a wait's position and those of its causes.
    """
    folder = parent / f"ui_output_agent_{agent}_dispatch_{dispatch}"
    folder.mkdir(parents=True)
    totals, steps, now = [[0, 0, 0, 0] for _ in code], [], 1000
    for step in ran:
        at, stall = step if isinstance(step, tuple) else (step, 0)
        steps.append([now, 6, stall, stall + 4, at + 1])
        now += stall + 4
        for column, value in enumerate((1, stall + 4, stall)):
            totals[at][column] += waves * value
    rows = [[f"; {name}", 0, 0, "", 1, START, 0, 0, 0, 0]]
    for at, (text, own) in enumerate(zip(code, totals, strict=True)):
        rows.append([text, 0, at + 1, f"/src/k.hip:{at + 1}", 1, START + 8 * at, *own])
    (folder / "code.json").write_text(json.dumps({"code": rows, "header": HEADER}))
    with (parent / f"stats_{folder.name}.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(
            ["CodeObj", "Vaddr", "Instruction", "Hitcount", "Latency", "Stall", "Idle", "Source"]
        )
        table.writerows([*row[4:6], row[0], *row[6:], row[3]] for row in rows)
    lists = [[wait + 1, [[cause + 1, 0] for cause in causes]] for wait, causes in awaited]
    shared = json.dumps({"instructions": steps, "waitcnt": lists or None}, separators=(",", ":"))
    names = {}
    for number in range(waves):
        slot, simd = divmod(number, 4)
        file = f"se0_sm{simd}_sl{slot}_wv0.json"
        own = json.dumps({"cu": 1, "simd": simd, "slot": slot, "begin": 1000, "end": now})
        (folder / file).write_text(
            f'{{"num_stitched":{len(steps)},"wave":{own[:-1]},{shared[1:]}}}'
        )
        names.setdefault(simd, {})[slot] = {0: [file, 1000, now]}
    (folder / "filenames.json").write_text(json.dumps({"wave_filenames": {0: names}}))
    return folder


def write_launches(path, *kernels):
    """A kernel trace, with dispatch ids from 1."""
    rows = [
        f"KERNEL_DISPATCH,1,1,{n},{n},{name},{n},{n}000000,{n}500000,256,1,1,1024,1,1\n"
        for n, name in enumerate(kernels, start=1)
    ]
    sizes = ",".join(f"{size}_Size_{axis}" for size in ("Workgroup", "Grid") for axis in "XYZ")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        "Kind,Agent_Id,Queue_Id,Dispatch_Id,Kernel_Id,Kernel_Name,Correlation_Id,Start_Timestamp,"
        f"End_Timestamp,{sizes}\n" + "".join(rows)
    )
