"""A job's ranks side by side. Only durations are compared, so their clocks need not agree."""

from rocnb.analysis.ranks.tables import collectives, ranks, steps

__all__ = ["collectives", "ranks", "steps"]
