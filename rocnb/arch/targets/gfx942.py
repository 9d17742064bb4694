"""MI300 and MI325."""

from dataclasses import replace

from rocnb.arch.cdna.family import CDNA, LIMITS, counters
from rocnb.arch.cdna.terms import TERMS

_COUNTERS = counters(
    metric_set="gfx942", expand=TERMS.get, hbm_gb_per_s={"MI300": 5324.8, "MI325": 6000.0}
)
ARCHS = [
    replace(CDNA, name="gfx942", limits=LIMITS, counters=_COUNTERS),
    # Early MI300s, for which rocprof-compute's metrics were not checked.
    *(replace(CDNA, name=name, limits=LIMITS) for name in ("gfx940", "gfx941")),
]
