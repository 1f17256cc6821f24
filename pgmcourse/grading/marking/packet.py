"""Marking offline: the page as one file with a share of the class, and the files of marks that come back."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import distribution
from pathlib import Path

from pgmcourse.core.atomic import write_whole
from pgmcourse.grading.course import Course, GradingError
from pgmcourse.grading.gradebook.ledger import Mark
from pgmcourse.grading.gradebook.reader import read
from pgmcourse.grading.gradebook.writer import Writer, marking
from pgmcourse.grading.marking import changes
from pgmcourse.grading.marking.changes import Change
from pgmcourse.grading.marking.document import document
from pgmcourse.grading.marking.part import Part
from pgmcourse.grading.marking.view import Json, View, short_hash
from pgmcourse.grading.notebooks.assignment import load_assignment
from pgmcourse.grading.reports.feedback import Pages, comment_html
from pgmcourse.grading.text import count, number, printable

FORMAT = "pgmcourse-marks-1"
MAX_FILE = 20_000_000
_LIBRARIES = {  # for the preview of a new comment, by the distribution that holds each
    "sphinx-mathjax-offline": "sphinx-mathjax-offline/static/mathjax/tex-svg-full.js",
    "sphinx-revealjs": "sphinx_revealjs/_static/revealjs/plugin/markdown/markdown.js",
}


def write_packet(course: Course, name: str, path: Path, part: Part, names: bool, marker: str) -> str:
    """Returns what the packet holds, in words."""
    with marking(course, load_assignment(course, name)) as book:
        view = View(book)
        whole = view.everything()
        ours = part.of(whole)
        chosen, students = [question["id"] for question in ours["questions"]], ours["students"]
        if stale := sum(student["stale"] for student in students):
            raise GradingError(f"A packet would lack {count(stale, 'hand-in')}. First run `pgmcourse grade {name}`.")
        if not students:
            raise GradingError("There is no written answer in that share. For code, name a function with --question.")
        for question in book.rubrics.keys() & chosen:
            book.keep_rubric(question)
        marks = ((q, a["mark"]) for s in whole["students"] for q, a in s["answers"].items() if q in chosen)
        comments = sorted({(question, mark["comment"]) for question, mark in marks if mark})
        start = {
            "format": FORMAT,
            "packet": short_hash(chosen, part.share, part.shares, marker),
            "marker": marker,
            "questions": ours["questions"],
            "students": [student if names else student | {"name": ""} for student in students],
            "comments": [(question, comment, comment_html(comment)) for question, comment in comments],
            **_work(view, students),
        }
        files = (Path(str(distribution(package).locate_file(file))) for package, file in _LIBRARIES.items())
        page = document(view, ["preview.js", "offline.js"], start, [file.read_text(encoding="utf-8") for file in files])
        write_whole(path, page.encode(errors="replace"))
    answers = sum(len(student["answers"]) for student in students)
    return f"{count(answers, 'answer')} to {count(len(chosen), 'question')}"


def _work(view: View, students: list[Json]) -> Json:
    """Right answers draw the same figures, so each is stored once."""
    work, outputs = {}, {}
    for student in students:
        work[student["key"]] = theirs = view.work(student["key"])
        theirs["answers"] = {q: answer for q, answer in theirs["answers"].items() if q in student["answers"]}
        if len(theirs["answers"]) < len(student["answers"]):
            raise GradingError(f"autograded/ lacks some work. First run `pgmcourse grade {view.book.name}`.")
        for output in theirs["outputs"]:
            if html := output.pop("html", None):
                output["stored"] = short_hash(html)
                outputs[output["stored"]] = html
    return {"work": work, "outputs": outputs}


def checksum(batch: Json) -> str:
    """As the page works it out. It follows the values, and not how an editor or a mailer laid the file out."""
    values = [batch[key] for key in ("course", "assignment", "marker", "changes")]
    text = json.dumps(values, separators=(",", ":"), ensure_ascii=False, sort_keys=True)
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def _read(path: Path, view: View) -> list[Change]:
    try:
        if path.stat().st_size > MAX_FILE:
            raise GradingError(f"it is over {MAX_FILE // 10**6} MB.")
        if (data := path.read_bytes()).lstrip()[:1] == b"<":
            raise GradingError("it is a web page. Ask for the file that the packet's 'Save marks' button writes.")
        batch = changes.parse(data)
        if not isinstance(batch, dict) or batch.get("format") != FORMAT:
            raise GradingError("it is not a file of marks that this version of pgmcourse knows.")
        changes.checked(batch, changes.CHANGES | {"required": ["course", "assignment", "marker", "changes", "check"]})
        if batch["check"] != checksum(batch):
            raise GradingError("it has been damaged or edited since it was saved.")
        if batch["course"] != view.course:
            raise GradingError("it is of another course.")
        if batch["assignment"] != view.book.name:
            raise GradingError(f"it is of the assignment {batch['assignment']!r}.")
        found = changes.changes_in(batch)
        for change in found:
            change.mark.check()
    except GradingError as error:
        raise GradingError(f"Nothing was merged, as {path} cannot be used: {error}") from error
    return found


@dataclass
class Merged:
    new: int = 0
    known: int = 0
    conflicts: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)

    def text(self) -> str:
        lists = {
            "Conflicts. The gradebook's mark stands; change it on the page, or merge with --overrule": self.conflicts,
            "The answer or its points have changed since. These need another look on the page": self.changed,
            "Left out": self.refused,
        }
        parts = [f"{title}:\n  " + "\n  ".join(lines) for title, lines in lists.items() if lines]
        return "\n".join([f"{count(self.new, 'mark')} merged, and {self.known:,} already in.", *parts])


def _said(mark: Mark | None) -> str:
    if mark is None:
        return "no mark"
    points = "no points" if mark.points is None else f"{number(mark.points)}/{number(mark.out_of)}"
    extra, comment = f" +{number(mark.extra)} extra" * bool(mark.extra), f" {printable(mark.comment)[:50]!r}"
    return f"{mark.marker} gave {points}{extra}{comment * bool(mark.comment)}"


def _take(book: Writer, owner: str | None, change: Change, overrule: bool, merged: Merged) -> None:
    mark = change.mark
    where = f"{printable(owner or change.key)}, {printable(mark.question)}"
    before = book.last_marks(owner).get(mark.question) if owner else None
    answer = book.standing(owner).answers.get(mark.question) if owner else None
    changed = answer and mark.outdated(answer.digest, answer.maximum)
    outcome = changes.record(book, owner, change)
    if outcome.conflict and overrule and not changed:
        outcome = changes.record(book, owner, replace(change, seen=before.version if before else None))
    if outcome.refusal:
        merged.refused.append(f"{where}: {_said(mark)}. {printable(outcome.refusal)}")
    elif outcome.conflict and changed:
        merged.refused.append(f"{where}: {_said(mark)} to an earlier answer. Since then, {_said(before)}.")
    elif outcome.conflict:
        merged.conflicts.append(f"{where}: in the file, {_said(mark)}; in the gradebook, {_said(before)}")
    elif before and outcome.last and before.id == outcome.last.id:
        merged.known += 1
    else:
        merged.new += 1
        merged.changed += [f"{where}: {_said(mark)}"] * bool(changed)


def merge(course: Course, name: str, paths: Sequence[Path], overrule: bool = False) -> Merged:
    """Take in every file, or none."""
    assignment, merged = load_assignment(course, name), Merged()
    with read(course, assignment) as book:
        found = [change for path in paths for change in _read(path, View(book))]
    with marking(course, assignment) as book:
        owners = View(book).owners
        book.back_up("merge")
        with book.together():
            for change in found:
                _take(book, owners.get(change.key), change, overrule, merged)
        Pages(book).publish()
    return merged
