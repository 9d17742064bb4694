"""One file for each architecture. `lookup` finds the `ARCHS` of every file in this folder."""
