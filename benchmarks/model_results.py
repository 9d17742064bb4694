"""From the end of a cell of a real model to its displayed result. Needs a GPU."""

import time

from harness import Row, report
from models import WORKLOADS


def seconds_to_result(run, **options):
    import torch

    import rocnb

    with rocnb.profile(**options) as p:
        run()
        torch.cuda.synchronize()
        ended = time.perf_counter()
    p._repr_mimebundle_()
    return time.perf_counter() - ended


def main():
    rows = []
    for name, make in WORKLOADS.items():
        (run := make())()
        seconds_to_result(run)
        plain, sampled = seconds_to_result(run), seconds_to_result(run, block=21)
        rows += [
            Row(f"A profile of {name}, to its result", plain, None, "", "s", "ours <= 0.2"),
            Row("The first with `--block 21`", sampled, None, "", "s", "ours <= 1.5"),
        ]
    report(*rows)


if __name__ == "__main__":
    main()
