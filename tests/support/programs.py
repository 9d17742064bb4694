"""Which kernels and ranges are kept. A letter is a launch, and `R1{ ... }` a range."""

import re

PAUSED = "Z A pause B resume C D"
NESTED = "A R1{B R2{C} D} R3{E} R1{F} G"
PAUSE_INSIDE = "Z R1{A pause B resume C} D"
PAUSE_BEFORE = "pause Z R1{A B resume C} D"
RESUME_AFTER = "R1{A pause C} D resume"

# Program, regions, marker domain, kernels kept, ranges kept.
ROWS = [
    (PAUSED, None, True, "ZACD", ""),
    (PAUSED, None, False, "ZABCD", ""),
    (NESTED, None, True, "ABCDEFG", "R1 R2 R3"),
    (NESTED, "R1", True, "BCDF", "R1 R2"),
    (NESTED, "R2,R3", True, "CE", "R2 R3"),
    (NESTED, "R1", False, "BCDF", ""),
    (PAUSE_INSIDE, None, True, "ZACD", "R1"),
    (PAUSE_INSIDE, "R1", True, "AC", "R1"),
    (PAUSE_INSIDE, "R1", False, "ABC", ""),
    (PAUSE_BEFORE, None, True, "CD", ""),
    (PAUSE_BEFORE, "R1", True, "ABC", "R1"),
    (PAUSE_BEFORE, "R1", False, "ABC", ""),
    (RESUME_AFTER, None, True, "A", "R1"),
    (RESUME_AFTER, "R1", True, "A", "R1"),
    (RESUME_AFTER, "R1", False, "AC", ""),
]


def options_for(regions, marker_domain):
    domains = None if marker_domain else "hip_runtime_api,kernel_dispatch,memory_copy"
    return {"regions": regions, "domains": domains}


def steps(program):
    return re.findall(r"\w+\{|\}|[^\s{}]+", program)


def play(program, gpu, markers, style, groups=1):
    started = []
    for step in steps(program):
        if step.endswith("{"):
            started.append((markers.push if style == "push_pop" else markers.start)(step[:-1]))
        elif step == "}":
            last = started.pop()
            markers.pop() if style == "push_pop" else markers.stop(last)
        elif step in ("pause", "resume"):
            getattr(markers, step)()
        else:
            gpu.launch(step, groups)
