"""A job's ranks side by side. Only durations are compared, so their clocks need not agree."""
