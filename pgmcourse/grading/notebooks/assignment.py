"""Reads an instructor's notebook, running nothing, and makes the student's version of it."""

import ast
import copy
import hashlib
import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from pgmcourse.site.outline import read_outline, spell_out

from ..course import Course, GradingError
from .checks_cell import FORMAT, checks_source
from .data_files import HELD, files_in, find_data
from .instructions import with_instructions
from .notes import Item, split_notes
from .outline import CODE_STUB, TEXT_STUB, Kind, Outline, Slot, defines

_REGION = r"^([ \t]*)[^\n]*BEGIN {0}[^\n]*\n(.*?)^[^\n]*END {0}[^\n]*$"
SOLUTION = re.compile(_REGION.format("SOLUTION"), re.MULTILINE | re.DOTALL)
HIDDEN = re.compile(_REGION.format("HIDDEN TESTS"), re.MULTILINE | re.DOTALL)
SHARED = "shared_by_tests"
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


@dataclass(frozen=True)
class Task:
    """An autograded function."""

    name: str
    grade_id: str  # of its test cell, which carries the points
    answer_id: str
    points: float
    model: str  # the answer cell, with its solution regions
    tests: str

    def mistaken(self, mistake: str, change: Mapping[str, str] | str) -> str:
        """The answer cell of a student who makes a mistake."""
        if isinstance(change, str):
            body = textwrap.dedent(change).strip("\n")
            return SOLUTION.sub(lambda region: textwrap.indent(body, region[1]), self.model)
        source = self.model
        for old, new in change.items():
            regions = [region for region in SOLUTION.finditer(source) if old in region[2]]
            if (count := sum(region[2].count(old) for region in regions)) != 1:
                raise GradingError(
                    f"{self.name}: the mistake {mistake!r} changes {old!r}, "
                    f"which the model answer has {count} times, not once."
                )
            start = regions[0].start(2)
            source = source[:start] + source[start:].replace(old, new, 1)
        return unmarked(source)


@dataclass(frozen=True)
class Written:
    """A question for manual marking."""

    grade_id: str
    points: float
    model: str
    notes: str = ""
    rubric: tuple[Item, ...] = ()


@dataclass(frozen=True)
class Assignment:
    name: str
    notebook: NotebookNode  # with the model answers and the hidden tests
    outline: Outline
    tasks: tuple[Task, ...]
    written: tuple[Written, ...]
    shares_code: bool = False  # whether its file has the cell SHARED
    root: Path | None = None  # the course folder, which no worker may read

    @property
    def title(self) -> str:
        headings = (re.search(r"^# +(.+)", slot.source, re.MULTILINE) for slot in self.outline.of("text"))
        return next((heading[1].strip() for heading in headings if heading), self.name)

    @property
    def folder(self) -> Path:
        """Where the solution notebook is."""
        return Course(self.root).solution(self.name).parent if self.root else Path()

    @property
    def data(self) -> dict[str, Path]:
        """The data files, by their paths from the notebook's folder."""
        return {name: self.folder / name for name in self.outline.data}

    @property
    def held(self) -> dict[str, Path]:
        """The private tables, likewise. They are never released, and no worker gets them."""
        return {f"{HELD}/{name}": path for name, path in files_in(self.folder / HELD).items()} if self.root else {}

    @property
    def file_digests(self) -> list[tuple[str, str]]:
        """A score depends on these files as it does on the code."""
        return [(name, hashlib.sha256(path.read_bytes()).hexdigest()) for name, path in (self.data | self.held).items()]

    @property
    def models(self) -> dict[str, str]:
        """Each answer cell with its solution, by the function that it defines, whether or not that is graded."""
        cells = [(slot, cell.source) for slot, cell in zip(self.outline.slots, self.notebook.cells)]
        return {
            name: source
            for slot, source in cells
            if slot.kind == "answer"
            for name in ([slot.function] if slot.function else re.findall(r"^def (\w+)", source, re.MULTILINE))
        }

    def student_notebook(self) -> NotebookNode:
        """The notebook with stubs for answers, and no hidden tests, outputs or visible cases."""
        return copy.deepcopy(self._student_notebook)

    @cached_property
    def _student_notebook(self) -> NotebookNode:
        cells = [_student_cell(slot, cell) for slot, cell in zip(self.outline.slots, self.notebook.cells)]
        metadata = {
            "kernelspec": KERNEL,
            "language_info": {"name": "python"},
            "pgmcourse": {"assignment": self.name, "format": FORMAT},
        }
        return nbformat.from_dict({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5})


def unmarked(source: str) -> str:
    """A cell with its solution regions filled in, as a student would leave it."""
    return SOLUTION.sub(lambda region: region[2].rstrip("\n"), source)


def make_cell(slot: Slot) -> NotebookNode:
    """A slot as a cell, with the metadata by which nbgrader knows its role."""
    cell = {"cell_type": "code" if slot.is_code else "markdown", "id": slot.id, "source": slot.source}
    metadata: dict[str, object] = {}
    if slot.grade_id:
        solution, grade = slot.kind in ("answer", "written"), slot.kind in ("test", "written")
        role = {"grade": grade, "grade_id": slot.grade_id, "locked": not solution, "solution": solution}
        metadata["nbgrader"] = role | {"schema_version": 3, "task": False} | ({"points": slot.points} if grade else {})
    if slot.kind == "checks":
        metadata["jupyter"] = {"source_hidden": True}
    run: dict[str, object] = {"execution_count": None, "outputs": []} if slot.is_code else {}
    return nbformat.from_dict({**cell, **run, "metadata": metadata})


def _student_cell(slot: Slot, original: NotebookNode) -> NotebookNode:
    cell = make_cell(slot)
    if slot.kind == "text" and original.get("attachments"):
        cell.attachments = original.attachments
    if slot.grade_id:
        cell.metadata.update(deletable=False, editable=not cell.metadata.nbgrader.locked)
        cell.metadata.nbgrader.update(cell_type=cell.cell_type, checksum=checksum(cell))
    return cell


def checksum(cell: NotebookNode) -> str:
    """nbgrader's digest of a cell, without the seconds that importing nbgrader takes."""
    role = cell.metadata.nbgrader
    points = [float(role.points)] if role.grade else []
    parts = [cell.source, cell.cell_type, role.grade, role.solution, role.locked, role.grade_id, *points]
    return hashlib.md5("".join(map(str, parts)).encode(), usedforsecurity=False).hexdigest()


def load_assignment(course: Course, name: str) -> Assignment:
    course.require(name)
    path = course.solution(name)
    try:
        notebook = nbformat.reads(path.read_text(encoding="utf-8"), as_version=4)
    except Exception as error:
        raise GradingError(f"{path} cannot be read as a notebook: {error}") from error
    book = read_outline(course.root)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = with_instructions(spell_out(cell.source, book), name)
    try:
        assignment = parse_assignment(name, notebook)
    except GradingError as error:
        raise GradingError(f"{path}: {error}") from error
    return replace(assignment, root=course.root, outline=replace(assignment.outline, data=find_data(path.parent)))


def _with_shared_code_in_the_first_test(notebook: NotebookNode) -> NotebookNode:
    """What the hidden tests share has a cell of its own, so that any question can be deleted."""
    shared = [cell for cell in notebook.cells if cell.metadata.get("nbgrader", {}).get("grade_id") == SHARED]
    if any(HIDDEN.sub("", cell.source).strip() for cell in shared):
        raise GradingError(f"all of the cell {SHARED!r} must stand between ### BEGIN and ### END HIDDEN TESTS.")
    cells = [cell for cell in notebook.cells if cell not in shared]
    first = next((i for i, cell in enumerate(cells) if cell.cell_type == "code" and HIDDEN.search(cell.source)), None)
    if shared and first is not None:
        source = "\n".join(cell.source for cell in (*shared, cells[first]))
        cells[first] = NotebookNode(cells[first], source=source)
    return NotebookNode(notebook, cells=cells)


def parse_assignment(name: str, notebook: NotebookNode) -> Assignment:
    written_cells, notebook = len(notebook.cells), _with_shared_code_in_the_first_test(notebook)
    slots = [_slot(name, cell, number) for number, cell in enumerate(notebook.cells, 1)]
    sources = [cell.source for cell in notebook.cells]
    tasks = []
    for index, test in enumerate(slots):
        if test.kind != "test":
            continue
        homes = [i for i in range(index) if slots[i].kind == "answer" and defines(slots[i].source, test.function)]
        if len(homes) != 1 or slots[homes[0]].function:
            raise GradingError(f"{test.function} needs one answer cell of its own, above its one test cell.")
        answer = slots[homes[0]] = replace(slots[homes[0]], function=test.function)
        tasks.append(
            Task(test.function, test.grade_id, answer.grade_id, test.points, sources[homes[0]], sources[index])
        )
    outline = Outline(name, tuple(slots))
    ids = [slot.grade_id for slot in slots if slot.grade_id]
    if repeated := sorted({grade_id for grade_id in ids if ids.count(grade_id) > 1}):
        raise GradingError(f"two cells share the grade id {repeated[0]!r}.")
    if not tasks or len(outline.of("checks")) != 1:
        raise GradingError("it needs a question, and the cell with grade id 'checks' that `pgmcourse new` writes.")
    written = [Written(s.grade_id, s.points, *split_notes(t)) for s, t in zip(slots, sources) if s.kind == "written"]
    return Assignment(name, notebook, outline, tuple(tasks), tuple(written), len(notebook.cells) < written_cells)


def _slot(name: str, cell: NotebookNode, number: int) -> Slot:
    role = cell.metadata.get("nbgrader", {})
    kind = _kind(cell.cell_type, role, number)
    marked = any(role.get(flag) for flag in ("grade", "solution", "locked"))
    grade_id = str(role.get("grade_id", "")) if marked else ""
    if marked and not grade_id:
        raise GradingError(f"cell {number} has no grade id.")
    slot = Slot(kind, cell.get("id", f"cell-{number}"), cell.source, grade_id, float(role.get("points", 0)))
    if kind == "checks":
        return replace(slot, source=checks_source(name))
    if kind == "written":
        return replace(slot, source=TEXT_STUB)
    if kind == "answer":
        if not SOLUTION.search(cell.source):
            raise GradingError(f"cell {number} needs ### BEGIN SOLUTION and ### END SOLUTION around its answer.")
        return replace(slot, source=SOLUTION.sub(lambda m: textwrap.indent(CODE_STUB, m[1]), cell.source))
    if kind == "test":
        function, points = declaration(cell.source, number)
        if points != slot.points:
            raise GradingError(f"cell {number} is worth {slot.points:g} points, but its question says {points:g}.")
        return replace(slot, source=HIDDEN.sub("", cell.source).strip(), function=function)
    return slot


def _kind(cell_type: str, role: dict, number: int) -> Kind:
    grade, solution = bool(role.get("grade")), bool(role.get("solution"))
    if role.get("task") or ((grade == solution if cell_type == "code" else grade != solution) and (grade or solution)):
        raise GradingError(f"cell {number}: code is graded by a test cell, and only markdown answers by hand.")
    if cell_type != "code":
        return "written" if solution else "text"
    if grade or solution:
        return "test" if grade else "answer"
    if role.get("locked"):
        return "checks" if role.get("grade_id") == "checks" else "provided"
    return "example"


def declaration(source: str, number: int) -> tuple[str, float]:
    """The function and the points that a test cell declares."""
    try:
        statements = ast.parse(source).body
    except SyntaxError as error:
        raise GradingError(f"cell {number}, line {error.lineno}: {error.msg}.") from error
    match statements[-1:]:
        case [ast.Expr(ast.Call(ast.Name("question" | "contest"), [ast.Name(function)], keywords))]:
            for keyword in keywords:
                match keyword:
                    case ast.keyword("points", ast.Constant(int(points) | float(points))):
                        return function, float(points)
    raise GradingError(f"cell {number} must end with question(FUNCTION, points=NUMBER, ...).")
