"""Counter blocks: their metrics, the passes that collect them, and their values."""

from rocnb.analysis.counters.definitions import list_metrics
from rocnb.analysis.counters.tables import check_blocks, counters, metrics

__all__ = ["check_blocks", "counters", "list_metrics", "metrics"]
