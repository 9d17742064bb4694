"""A page as HTML with no script, for wherever our front end does not run."""

import functools
import re
from importlib import resources

import jinja2
from markupsafe import Markup

from rocnb.views.model.document import Document
from rocnb.views.model.grid import abridged
from rocnb.views.render.pictures import Pictures

_MOST_CHARACTERS = 180_000

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("rocnb.views"),
    autoescape=True,
    trim_blocks=True,
    undefined=jinja2.StrictUndefined,
)


@functools.cache
def static_file(name: str) -> str:
    return (resources.files("rocnb.views") / "static" / name).read_text("utf-8")


def front_end() -> str:
    """The script that defines `rocnb.mount`, with the licences of what it bundles."""
    notices = "".join(f"// {line}\n" for line in static_file("NOTICES.txt").splitlines())
    return notices + static_file("vega.js") + static_file("rocnb.js")


def as_html(page: Document, pictures: Pictures | None) -> str:
    """Drops the largest pictures until the page is small enough. With None, they are to come."""
    render = functools.partial(
        TEMPLATES.get_template("page.html").render,
        page=page,
        sections=abridged(page.sections),
        style=Markup(" ".join(static_file("page.css").split())),
        drawing=pictures is None,
        code_spans=re.compile(r"`([^`]+)`").split,
    )
    pictures = dict(pictures or {})
    while len(text := render(pictures=pictures)) > _MOST_CHARACTERS and pictures:
        del pictures[max(pictures, key=lambda name: len(pictures[name]))]
    return text
