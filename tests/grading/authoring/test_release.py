"""Starting, declaring and releasing an assignment, and what each of them refuses."""

import stat
from dataclasses import replace

import nbformat
import numpy as np
import pytest

from pgmcourse.grading import Mistake, question
from pgmcourse.grading.authoring import scaffold, synthetic
from pgmcourse.grading.authoring.cases import draw
from pgmcourse.grading.authoring.key import Key
from pgmcourse.grading.authoring.questions import collecting
from pgmcourse.grading.course import Course, GradingError
from pgmcourse.grading.notebooks.assignment import load_assignment
from pgmcourse.grading.notebooks.submission import recognise
from pgmcourse.grading.release import release, released_notebook
from pgmcourse.grading.scoring.judge import Judge
from tests.grading.bench import cell


def edit(course, grade_id, old, new):
    notebook = nbformat.read(course.solution("coins"), 4)
    chosen = notebook.cells[0] if grade_id is None else cell(notebook, grade_id)
    assert old in chosen.source
    chosen.source = chosen.source.replace(old, new)
    nbformat.write(notebook, course.solution("coins"))


def test_a_release_repeats_under_another_secret_and_copies_nothing_else(own_course):
    path = own_course.released("coins")
    before = path.read_bytes()
    path.unlink()
    own_course.secret_file.unlink()
    (own_course.solution("coins").parent / "notes.py").write_text("answer = 42")
    assert release(own_course) == [path]
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]
    assert stat.S_IMODE(own_course.secret_file.stat().st_mode) == 0o600


def test_a_new_assignment_is_released_with_the_graders_rules(own_course):
    introduction = nbformat.read(own_course.released("coins"), 4).cells[0].source
    assert "Do not change an array" in introduction and "`pgmcourse check coins.ipynb`" in introduction
    assert "{{" not in introduction


@pytest.mark.parametrize(("factor", "kept"), [("(1 + 1e-14)", True), ("(1 + 3e-7)", False)])
def test_only_rounding_leaves_a_release_as_it_is(own_course, factor, kept):
    edit(own_course, "test_estimate", "dirichlet.mean(", f"{factor} * dirichlet.mean(")
    fresh = released_notebook(Key(load_assignment(own_course, "coins")), own_course.released("coins"))
    assert (fresh == nbformat.read(own_course.released("coins"), 4)) == kept


MODEL = "pseudo = count_states(rows, n_states) + alpha\nreturn pseudo / pseudo.sum()"


@pytest.mark.parametrize(
    ("grade_id", "old", "new", "refusal"),
    [
        ("estimate", "return pseudo /", "return 2 * pseudo /", "a model answer fails"),
        ("estimate", "return pseudo /", "import pytest\n    return pseudo /", "(?s)answer fails.*No module"),
        ("estimate", "### BEGIN SOLUTION", "### BEGIN SOLUTON", "needs ### BEGIN SOLUTION"),
        ("estimate", '    """Return', '    ### begin solution\n    """Return', "would be released with"),
        ("estimate", "def estimate", "def estimated", "needs one answer cell"),
        ("test_estimate", "### END HIDDEN TESTS", "", "would be released with"),
        ("test_estimate", "### BEGIN HIDDEN TESTS", "### BEGIN HIDEN TESTS", "would be released with"),
        (None, "You will count", f"{MODEL}\nYou will count", "would show the model answer to estimate"),
        (None, "You will count", "=== BEGIN MARK SCHEME ===", "would be released with"),
        ("test_estimate", "points=4", "points=5", "worth 4 points, but its question says 5"),
        ("test_estimate", "points=4,", "points=4,,", r"cell \d+, line \d+"),
        ("test_estimate", "import dirichlet", "import nothing", "the hidden tests of estimate failed"),
        ("test_estimate", "dirichlet.mean", "dirichlet.median", "drawing a case of 'basic' failed"),
        ("test_estimate", '"+ alpha": "+ 1"', '"pseudo": "p"', "has 3 times, not once"),
        ("test_estimate", '"+ alpha": "+ 1"', '"+ alpha": "+ 1 * alpha"', "never returns a wrong value"),
        ("test_estimate", '"+ alpha": "+ 1"', '"+ alpha": "+ 0"', "no case tells the mistakes"),
        ("test_estimate", "[count_states]", "[len]", "builds on len, which is not an earlier question"),
        ("test_most_likely", "by=chance_of", "by=lambda k, theta: theta[k]", "must be defined in a provided cell"),
        ("test_most_likely", "[3, 3, 2, 1, 1, 0]", "[1] * 6", "'ties' would pay a constant"),
    ],
    ids=range(19),
)  # fmt: skip
def test_a_faulty_assignment_is_refused_and_the_old_release_stays(own_course, grade_id, old, new, refusal):
    before = own_course.released("coins").read_bytes()
    edit(own_course, grade_id, old, new)
    with pytest.raises(GradingError, match=refusal):
        release(own_course, "coins")
    assert own_course.released("coins").read_bytes() == before


def declare(**fields):
    mistakes = [Mistake(name, "", "") for name in "abc"]
    with collecting() as found:
        question(lambda x: x, **{"points": 1, "section": "", "mistakes": mistakes} | fields)
    return found[0]


@pytest.mark.parametrize(
    "reference",
    [
        lambda x: -np.inf,
        np.zeros_like,
        lambda x: np.full(len(x), 1 / len(x)),
        lambda x: x,
        lambda x: (0, 0 * x),
        lambda x: set(),
    ],
)
def test_no_group_pays_a_lazy_answer(reference):
    declared = declare(reference=reference, groups={"g": lambda rng: (rng.random(rng.integers(2, 9)),)})
    with pytest.raises(GradingError, match="would pay a constant"):
        draw(declared, "seed", {})


def test_cases_are_added_until_a_rare_mistake_is_caught_under_every_secret():
    declared = declare(reference=lambda x: x * x + 2, groups={"g": lambda rng: (rng.integers(6),)})
    for seed in range(30):
        suite = draw(replace(declared, cases=2), str(seed), {}, {"a": lambda x: x * x + 2 + (x == 5)})
        assert [5] in [case.args for case in suite.groups["g"]]


def test_mistakes_need_names_of_their_own():
    with pytest.raises(GradingError, match="a name of its own"):
        declare(reference=abs, groups={"g": tuple}, mistakes=[Mistake("a", "", "")] * 3)


def test_new_keeps_private_files_out_of_git_and_overwrites_nothing(tmp_path):
    course = Course(tmp_path)
    (tmp_path / ".gitignore").write_text("notes.txt")
    assert [path.name for path in scaffold.new(course, "a")] == ["a.ipynb", "nbgrader_config.py", ".gitignore"]
    assert {"notes.txt", ".course-secret", "/submitted/"} <= set((tmp_path / ".gitignore").read_text().split())
    assert scaffold.new(course, "b") == [course.solution("b")]
    for name, refusal in [("a", "already exists"), ("../c", "cannot name"), ("", "cannot name")]:
        with pytest.raises(GradingError, match=refusal):
            scaffold.new(course, name)


def test_bad_courses_get_a_message(own_course, tmp_path):
    with pytest.raises(GradingError, match="is not a course"):
        release(Course(tmp_path))
    with pytest.raises(GradingError, match="This course has: coins"):
        release(own_course, "dice")
    own_course.secret_file.write_text("hello")
    with pytest.raises(GradingError, match="is not a course secret"):
        release(own_course)
    own_course.solution("coins").write_text("{")
    with pytest.raises(GradingError, match="cannot be read as a notebook"):
        release(own_course)


def handed_out(course, coins, answered):
    """The release as it is now, blank or with the model answers."""
    answers = {task.name: cell(synthetic.right(coins), task.name).source for task in coins.tasks if answered}
    return synthetic.with_answers(coins, answers, nbformat.read(course.released("coins"), 4))


def test_a_question_of_no_points_is_practice(own_course, coins):
    earlier = handed_out(own_course, coins, True)
    notebook = nbformat.read(own_course.solution("coins"), 4)
    test = cell(notebook, "test_estimate")
    test.source, test.metadata.nbgrader.points = test.source.replace("points=4", "points=0"), 0
    nbformat.write(notebook, own_course.solution("coins"))
    release(own_course)
    with Judge(load_assignment(own_course, "coins"), "secret", trusted=True) as judge:
        assert (judge.grade(earlier).result.points, judge.grade(earlier).result.max_points) == (4, 4)
        practice = judge.grade(synthetic.mistaken(coins, "estimate", "always adds one")).result.questions[1]
        assert (practice.points, practice.mistake) == (0, "always adds one")


@pytest.mark.parametrize("whole", [False, True], ids=["its test", "all of it"])
def test_the_first_question_can_be_deleted(own_course, coins, whole):
    blank, answered = handed_out(own_course, coins, False), handed_out(own_course, coins, True)
    notebook = nbformat.read(own_course.solution("coins"), 4)
    first = notebook.cells.index(cell(notebook, "test_count_states"))
    del notebook.cells[first - 2 * whole : first + 1]
    nbformat.write(notebook, own_course.solution("coins"))
    if whole:
        with pytest.raises(GradingError, match="If a deleted question defined count_states, move that definition"):
            release(own_course)
        edit(own_course, "estimate", "count_states(rows, n_states)", "np.bincount(rows, minlength=n_states)")
        edit(own_course, "test_estimate", "builds_on=[count_states],", "")
    release(own_course)
    assignment = load_assignment(own_course, "coins")
    assert (recognise(assignment, blank), recognise(assignment, answered)) == ("blank", "attempt")
    with Judge(assignment, "secret", trusted=True) as judge:
        result = judge.grade(answered).result
    assert (result.points, result.max_points, result.attention) == (6, 6, ())
