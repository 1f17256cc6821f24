"""The Bayesian Interchange Format, as bnlearn, aGrUM, pgmpy and JavaBayes write it."""

import itertools
import math
import re
from collections.abc import Hashable

import numpy as np

from pgmcourse.bayes import BayesianNetwork
from pgmcourse.core.types import States
from pgmcourse.io.exchange.cpts import Shapes, network, numbers, row_name, shaped
from pgmcourse.io.exchange.scanning import Scanner, without_comments
from pgmcourse.io.files import distinct, excerpt

_STRING = r'"[^"\n]*+"'
_NAMES = rf'(?:[^"(){{}}|;]++|{_STRING})*+'
_PROPERTY = rf'property\b(?:[^";]++|{_STRING})*+'
_COMMENT = re.compile(rf"{_STRING}|\b{_PROPERTY}|(//[^\n]*|/\*[\s\S]*?(?:\*/|\Z))")
_BLOCK = re.compile(
    rf"""\s*+(?: network(?:[^"{{}};]++|{_STRING})*+
    | variable\b(?P<name>{_NAMES})
    | probability\s*\((?P<left>{_NAMES})(?:\|(?P<right>{_NAMES}))?\)\s*
    )\{{""",
    re.VERBOSE,
)
_STATES = re.compile(rf"\s*+type\s+discrete\s*\[\s*([0-9]{{1,9}})\s*\]\s*\{{({_NAMES})\}}\s*;")
_ENTRY = re.compile(rf"\s*+(?:\((?P<labels>{_NAMES})\)|(?P<kind>table|default))(?P<numbers>[-+.0-9eE,\s]++);")
_NOTE_OR_END = re.compile(rf"\s*+(?:({_PROPERTY};)|\}})")
_WORD = re.compile(r'"([^"]*)"|([^\s,"]+)')

# BIF has only text, so a property, which other programs ignore, says when the states are something else.
_TYPED_STATES = re.compile(r"property\s+states\s*=\s*(integer|boolean)\s*;")
_INTEGER = re.compile(r"-?[0-9]{1,18}")

# What pyAgrum, the strictest reader, takes for a name.
_PORTABLE = re.compile(r"(?![0-9]+[eE][-0-9])[0-9]*[A-Za-z_][A-Za-z0-9_.%?-]*")
_KEYWORDS = {"network", "variable", "probability", "property", "type", "discrete", "default", "table"}


def _statements(scanner: Scanner, pattern: re.Pattern[str]) -> tuple[list[re.Match[str]], list[str]]:
    """The rest of a block: the statements that match the pattern, and the properties."""
    statements, properties = [], []
    while True:
        if found := scanner.accept(pattern):
            statements.append(found)
        elif note := scanner.expect(_NOTE_OR_END)[1]:
            properties.append(note)
        else:
            return statements, properties


def _names(text: str, count: int | None = None) -> list[str]:
    """The names in a list. Spaces separate names, unless commas alone give the right ``count``."""
    if '"' not in text:
        pieces = [*map(str.strip, text.split(","))]
        if (len(pieces) == count or (count is None and len(pieces) > 1)) and all(pieces):
            return pieces
    return [quoted or bare for quoted, bare in _WORD.findall(text)]


def _variable(scanner: Scanner, block: re.Match[str]) -> tuple[str, tuple[str, ...], str | None]:
    """A variable's name, its states, and their type if a property gives one."""
    place, names = scanner.place(block), _names(block["name"], 1)
    lists, properties = _statements(scanner, _STATES)
    if len(names) != 1 or len(lists) != 1:
        raise ValueError(f"{place}: a variable needs one name and one list of states")
    count, listed = lists[0].groups()
    states = distinct(_names(listed, int(count)), f"{place}: the states of {excerpt(names[0])}")
    if len(states) != int(count) or not states:
        raise ValueError(f"{place}: {excerpt(names[0])} declares {count} states, but lists {len(states)}")
    typed = [found[1] for note in properties if (found := _TYPED_STATES.fullmatch(note))]
    return names[0], states, typed[0] if typed else None


def _family(block: re.Match[str], states: States, place: str) -> list[str]:
    """The parents and then the child. JavaBayes writes no bar between them."""
    left, right = block["left"], block["right"] or ""
    names = _names(left, 1)
    if len(names) == 1 and names[0] not in states:
        names = _names(left)
    if not names:
        raise ValueError(f"{place}: a probability block needs a variable")
    names += [right.strip()] if right.strip() in states else _names(right)
    return [*names[1:], names[0]]


def _plain_table(entries: list[re.Match[str]], states: States, parents: list[str], shape: tuple[int, ...]) -> list[str]:
    """The words of a table that has each row once, labelled as most programs do: (a, b). For any other, none."""
    if len(entries) != math.prod(shape[:-1]):
        return []
    texts = {(entry["labels"] or "").strip(): entry["numbers"] for entry in entries}
    labels = map(", ".join, itertools.product(*map(states.__getitem__, parents)))
    rows = [texts.pop(label, "").replace(",", " ").split() for label in labels]
    return [*itertools.chain.from_iterable(rows)] if set(map(len, rows)) == {shape[-1]} else []


def _cpt(
    scanner: Scanner, entries: list[re.Match[str]], states: States, family: list[str], shape: tuple[int, ...]
) -> np.ndarray:
    """The table that a block's entries describe, with axes (*parents, child)."""
    *parents, child = family
    owner = f"the table of {excerpt(child)}"
    if parents and (words := _plain_table(entries, states, parents, shape)):
        return numbers(words, owner).reshape(shape)
    positions = [{state: i for i, state in enumerate(states[parent])} for parent in parents]
    rows: dict[tuple | None, list[str]] = {}  # The default row is under None.
    for entry in entries:
        labels, kind, text = entry.groups()
        words = text.replace(",", " ").split()
        index: tuple | None = None
        if kind == "table":
            owner = f"{scanner.place(entry)}: {owner}"
            if len(entries) > 1:
                raise ValueError(f"{owner} is given whole, and then again in part")
            # In a whole table the child changes slowest, and the last parent fastest.
            return shaped(numbers(words, owner), (shape[-1], *shape[:-1]), owner).transpose(*range(1, len(shape)), 0)
        if len(words) != shape[-1]:
            raise ValueError(
                f"{scanner.place(entry)}: a row of {owner} has {len(words)} entries, but needs {shape[-1]}"
            )
        if kind != "default":
            labels = _names(labels, len(parents))
            index = tuple(map(dict.get, positions, labels))
            if len(labels) != len(parents) or None in index:
                raise ValueError(
                    f"{scanner.place(entry)}: in {owner}, {excerpt(labels)} are not states of the parents {parents}"
                )
        if index in rows:
            fault = (
                f"{owner} has a second default row"
                if index is None
                else f"{row_name(states, family, index)} is given twice"
            )
            raise ValueError(f"{scanner.place(entry)}: {fault}")
        rows[index] = words
    default = rows.pop(None, None)
    if len(rows) == math.prod(shape[:-1]):
        in_order = map(rows.__getitem__, itertools.product(*map(range, shape[:-1])))
        return numbers([*itertools.chain.from_iterable(in_order)], owner).reshape(shape)
    if default is None:
        absent = next(index for index in np.ndindex(shape[:-1]) if index not in rows)
        raise ValueError(f"there is no row for {row_name(states, family, absent)}")
    cpt = np.full(shape, numbers(default, owner))
    for index, row in rows.items():
        cpt[index] = numbers(row, owner)
    return cpt


def _typed(variable: Hashable, states: tuple, kind: str) -> tuple:
    if kind == "integer" and all(_INTEGER.fullmatch(state) for state in states):
        return distinct(map(int, states), f"the states of {excerpt(variable)}")
    if kind == "boolean" and set(states) <= {"True", "False"}:
        return tuple(state == "True" for state in states)
    raise ValueError(f"a property says that the states of {excerpt(variable)} are {kind}, but they are not")


def parse_bif(text: str) -> BayesianNetwork:
    scanner = Scanner(without_comments(text, _COMMENT) if "//" in text or "/*" in text else text, "BIF")
    variables, blocks = [], []
    while not scanner.done:
        block = scanner.expect(_BLOCK)
        if block["name"] is not None:
            variables.append(_variable(scanner, block))
        elif block["left"] is not None:
            blocks.append((block, _statements(scanner, _ENTRY)[0]))
        else:
            while scanner.expect(_NOTE_OR_END)[1]:
                pass
    distinct((name for name, _, _ in variables), "the variables")
    states: dict[Hashable, tuple] = {name: listed for name, listed, _ in variables}
    shapes, tables = Shapes(states), []
    for block, entries in blocks:
        place = scanner.place(block)
        family = _family(block, states, place)
        shape = shapes.of(family, f"{place}: the table of {excerpt(family[-1])}")
        tables.append((family, _cpt(scanner, entries, states, family, shape)))
    return network(states | {name: _typed(name, listed, kind) for name, listed, kind in variables if kind}, tables)


def _is_portable(name: object) -> bool:
    return isinstance(name, str) and bool(_PORTABLE.fullmatch(name)) and name not in _KEYWORDS


def _declaration(variable: Hashable, states: tuple) -> str:
    refusal = "cannot be written to BIF so that other programs read it; write JSON, which holds any name"
    if not _is_portable(variable):
        raise ValueError(f"the variable {excerpt(variable)} {refusal}")
    if all(isinstance(state, bool | np.bool_) for state in states):
        note = "  property states = boolean;\n"
    elif all(isinstance(state, int | np.integer) and _INTEGER.fullmatch(str(state)) for state in states):
        note = "  property states = integer;\n"
    else:
        note = ""
        for state in states:
            if not (_is_portable(state) or (isinstance(state, str) and _INTEGER.fullmatch(state))):
                raise ValueError(f"the state {excerpt(state)} of {variable!r} {refusal}")
    listed = ", ".join(map(str, states))
    return f"variable {variable} {{\n  type discrete [ {len(states)} ] {{ {listed} }};\n{note}}}\n"


def _probability(model: BayesianNetwork, variable: Hashable) -> str:
    parents = model.parents[variable]
    rows = [", ".join(map(repr, row)) for row in model.cpt(variable).reshape(-1, len(model.states[variable])).tolist()]
    if not parents:
        return f"probability ( {variable} ) {{\n  table {rows[0]};\n}}\n"
    labels = itertools.product(*(map(str, model.states[parent]) for parent in parents))
    body = "".join(f"  ({', '.join(label)}) {row};\n" for label, row in zip(labels, rows))
    return f"probability ( {variable} | {', '.join(map(str, parents))} ) {{\n{body}}}\n"


def format_bif(model: object) -> str:
    if not isinstance(model, BayesianNetwork):
        raise ValueError(f"BIF holds only Bayesian networks, not a {type(model).__name__}; write JSON")
    declarations = [_declaration(variable, states) for variable, states in model.states.items()]
    return "".join(["network unknown {\n}\n", *declarations, *(_probability(model, v) for v in model.states)])
