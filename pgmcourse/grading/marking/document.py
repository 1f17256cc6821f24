"""The page as one HTML file, which may run our scripts and no others, and reach no other host."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pgmcourse.grading.marking.view import Json, View
from pgmcourse.grading.notebooks.sanitise import STYLE

_PAGE = Path(__file__).parent / "page"


def document(view: View, link: Sequence[str], start: Json, libraries: Sequence[str] = ()) -> str:
    """`link` names the scripts that join the page to a server or to a file. `start` is what the page starts from."""
    names = ("marks.js", "drafts.js", *link, "draw.js", "rubric.js", "actions.js")
    scripts = ["\n".join((_PAGE / name).read_text(encoding="utf-8") for name in names), *libraries]
    hashes = (base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts)
    templates = Environment(loader=PackageLoader(__package__, "page"), autoescape=True, undefined=StrictUndefined)
    return templates.get_template("page.html").render(
        assignment=view.book.assignment,
        start=start | {"course": view.course, "assignment": view.book.name},
        scripts=map(Markup, scripts),
        allowed=" ".join(f"'sha256-{digest}'" for digest in hashes),
        shared_style=Markup((_PAGE.parents[1] / "reports/templates/page.css").read_text(encoding="utf-8") + STYLE),
    )
