"""The parts of a page, and the page made of them."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jinja2
import matplotlib.style
from matplotlib.figure import Figure

from mfsknn import __version__
from mfsknn.words import on_one_line

# Text stays text, so the browser draws it in any script. The salt makes the same plot the same bytes.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "mfsknn"}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))


@dataclass(frozen=True)
class Account:
    """A run in words, as in the lines of its summary. A line that starts with a space details the one above."""

    title: str  # such as the name of the data
    read: Sequence[str] = ()
    chosen: Sequence[str] = ()
    notes: Sequence[str] = ()  # on the result; the page itself gives the error rates, intervals and recalls
    command: str = ""  # the one that repeats the run, seed included


class Headline(NamedTuple):
    name: str
    value: str
    lines: list[str]


class Plot(NamedTuple):
    title: str
    caption: str
    image: str  # as a data URL


class Listing(NamedTuple):
    title: str
    caption: str
    head: list[str]
    rows: list[list[str]]


@dataclass
class Page:
    kind: str
    account: Account
    headlines: list[Headline] = field(default_factory=list)
    results: list[Plot | Listing] = field(default_factory=list)
    details: list[Plot] = field(default_factory=list)  # of the model

    def html(self) -> str:
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("mfsknn.reports", "."),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        environment.filters["text"] = on_one_line
        return environment.get_template("page.html").render(vars(self), version=__version__)


def drawn(title: str, caption: str, plot: Callable[..., Any], *arguments: Any, **keywords: Any) -> Plot:
    """One of `mfsknn.plots`, the same whatever the user's Matplotlib settings."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure, svg = Figure(), io.BytesIO()
        plot(*arguments, **keywords, ax=figure)
        figure.savefig(svg, format="svg", metadata=_NO_METADATA)
    return Plot(title, caption, "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode())
