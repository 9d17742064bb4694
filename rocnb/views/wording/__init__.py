"""Findings and verdicts as sentences. The analysis supplies only their numbers.

Each `WORDING` has a function for each kind of finding, which returns the message, the advice and
the evidence. Its argument `f` has the finding's fields, its facts and its kernel's `name`.
"""
