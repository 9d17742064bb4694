"""Tables in; text, HTML, Altair charts and the front end's data out."""

from rocnb.views.page import Page
from rocnb.views.result import ResultView
from rocnb.views.sections import (
    Column,
    ReadingTrack,
    Section,
    SpanTrack,
    Table,
    Track,
    ViewSettings,
)
from rocnb.views.selection import Selection

__all__ = [
    "Column",
    "Page",
    "ReadingTrack",
    "ResultView",
    "Section",
    "Selection",
    "SpanTrack",
    "Table",
    "Track",
    "ViewSettings",
]
