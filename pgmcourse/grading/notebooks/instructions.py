"""The rules that the grader applies to every question, in words for an assignment's introduction."""

PLACEHOLDER = "{{ how_to_work }}"
INSTRUCTIONS = """\
**How to work.** Run the code cells above question 1. Then replace each `raise NotImplementedError()` with your code,
and run the check below it. Before you hand in, save the notebook and run
`pgmcourse check {name}.ipynb` in a terminal.

**What is tested.** The grader tries further cases of the same kinds as the checks, and tests only what the text states.

- Numbers must be right to about six significant figures, unless the question says otherwise.
- Plain loops are fast enough for the checks.
- Your functions may call each other, NumPy and SciPy, but not `pgmcourse` or another library of graphical models.
- Do not change an array, list, set or dictionary that you are given: work on a copy. After `b = a` or `b = a[0]`, the
  line `b += x` can change `a` too. The checks point out such a change, and it costs marks if it makes a later answer
  fail."""


def with_instructions(markdown: str, name: str) -> str:
    return markdown.replace(PLACEHOLDER, INSTRUCTIONS.format(name=name))
