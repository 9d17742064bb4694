"""Tables in; text, HTML, Altair charts and the front end's data out."""

from rocnb.views.model.parts import (
    Column,
    ReadingTrack,
    Section,
    SpanTrack,
    Table,
    Track,
    ViewSettings,
)
from rocnb.views.model.selection import Selection
from rocnb.views.page import Page
from rocnb.views.result import ResultView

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
