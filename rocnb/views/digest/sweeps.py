"""The digest of a sweep."""

from rocnb.analysis.tuning.results import Results
from rocnb.views.digest.plain import Digest, Digester, some
from rocnb.views.model.names import KernelNames
from rocnb.views.wording.sweep import sweep_verdict, sweep_warnings

_FIGURES = (
    "verdict kernel_ns kernel_low_ns kernel_high_ns elapsed_ns change_percent flops_per_s "
    "bytes_per_s peak_percent vgprs spills occupancy"
)


def sweep_digest(results: Results, rows: int) -> Digest:
    about, axes, figures = results.about, results.axes, results.figures
    digester = Digester(KernelNames(()), rows, verbatim=list(axes.columns))
    table = axes.join(some(figures, _FIGURES), rsuffix="_measured")
    failures = axes.join(figures[["error"]].dropna(), how="inner", rsuffix="_measured")
    timed = table[figures[about.ranked_by].notna()]
    best = timed.drop_duplicates(list(about.sizes)) if about.sizes else timed.head(1)
    return {
        **digester.head("sweep", sweep_verdict(results), about.simulated, sweep_warnings(results)),
        "device": about.device,
        "axes": list(axes),
        "ranked_by": about.ranked_by,
        "completeness": {
            "configurations": len(table),
            "timed": len(timed),
            "failed": len(failures),
            "interrupted": about.interrupted,
        },
        "best": digester.records(best),
        **digester.body(None, {"configurations": timed, "failures": failures}),
    }
