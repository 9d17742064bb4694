"""Counter blocks: their metrics, the passes that collect them, and their values."""

from rocnb.analysis.metrics.definitions import list_metrics
from rocnb.analysis.metrics.tables import check_blocks, counters, metrics

__all__ = ["check_blocks", "counters", "list_metrics", "metrics"]
