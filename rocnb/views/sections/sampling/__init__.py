"""The sections that PC samples give."""
