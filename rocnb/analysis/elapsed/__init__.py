"""One model of elapsed time, which can be replayed with something changed."""
