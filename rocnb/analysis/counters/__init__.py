"""Counter blocks: their metrics, the passes that collect them, and their values."""
