"""What a student reads: each question has a true worked call, and each assignment has steps to derive."""

import doctest
import re
from itertools import pairwise
from pathlib import Path

import pytest

from pgmcourse.grading.course import Course

DERIVED = "**To derive.**"


@pytest.fixture(scope="module", params=Course(Path(__file__).parents[2]).names())
def name(request):
    return request.param


@pytest.fixture(scope="module")
def texts(assignment):
    """The text above each graded answer, by its function."""
    cells = assignment.notebook.cells
    above = {cell.metadata.get("nbgrader", {}).get("grade_id"): text.source for text, cell in pairwise(cells)}
    return {task.name: above[task.name] for task in assignment.tasks}


def test_each_question_ends_with_a_true_worked_call(assignment, texts):
    names = {}
    for slot, cell in zip(assignment.outline.slots, assignment.notebook.cells):
        if slot.kind in ("provided", "answer"):
            exec(cell.source, names)
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    for function, text in texts.items():
        block = re.search(r"^```python\n(>>> [^`]*)```\Z", text, re.MULTILINE)
        assert block and f"{function}(" in block[1], function
        call, report = doctest.DocTestParser().get_doctest(block[1], dict(names), function, None, 0), []
        assert call.examples[-1].want, function
        assert not runner.run(call, out=report.append).failed, "".join(report)


def test_two_questions_have_a_step_to_derive_and_the_introduction_names_them(name, assignment, texts):
    if name == "a14_project":
        pytest.skip("the project gives no method at all")
    marked = [re.match(r"## (\d+)\. ", text)[1] for text in texts.values() if DERIVED in text]
    named = re.search(r"Questions (.*) each have a paragraph marked", assignment.notebook.cells[0].source)
    assert len(marked) >= 2
    assert re.findall(r"\d+", named[1]) == marked


def test_each_heading_gives_its_questions_points(assignment, texts):
    shown = [float(re.match(r"## .*\((\d+) points\)\n", text)[1]) for text in texts.values()]
    assert shown == [task.points for task in assignment.tasks]
    assert sum(shown) + sum(question.points for question in assignment.written) == 100


def test_the_introduction_states_the_rules_that_hold_for_every_question(name, assignment):
    if name == "a14_project":
        pytest.skip("a contest has its own rules, and may change its arguments")
    introduction = assignment.student_notebook().cells[0].source
    assert introduction.count("Do not change an array") == 1
    assert f"`pgmcourse check {name}.ipynb`" in introduction
