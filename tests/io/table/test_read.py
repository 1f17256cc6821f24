import ast
import gzip
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pgmcourse.io import FileFormatError, read_table

CLEAN = "rain,wet,level\nyes,yes,1\nno,no,10\nno,yes,2\nyes,yes,1\nno,no,2\nno,no,10\n"
CELLS = {
    "rain": ["yes", "no", "no", "yes", "no", "no"],
    "wet": ["yes", "no", "yes", "yes", "no", "no"],
    "level": [1, 10, 2, 1, 2, 10],
}


@pytest.fixture
def read(tmp_path):
    def read(contents, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return read_table(path, **options)

    return read


def cells(frame):
    return {name: [None if pd.isna(cell) else cell for cell in frame[name]] for name in frame}


def each_line(change):
    return "".join(change(line) + "\n" for line in CLEAN.splitlines())


def each_cell(change, sep=","):
    return each_line(lambda line: sep.join(map(change, line.split(","))))


SAME_AS_CLEAN = {
    "clean": CLEAN,
    "semicolon": CLEAN.replace(",", ";"),
    "tab": CLEAN.replace(",", "\t"),
    "bar": CLEAN.replace(",", "|"),
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n  \n"),
    "spaces": each_cell(lambda cell: f"  {cell} "),
    "no-break spaces": each_cell(lambda cell: f"{cell}\u00a0"),
    "quotes": each_cell(lambda cell: f'"{cell}"'),
    "spaced quotes": each_cell(lambda cell: f' "{cell}" ', ";"),
    "empty rows": ",,\n" + CLEAN.replace("no,yes", ",,\nno,yes") + ",,\n",
    "empty edge columns": each_line(lambda line: f",{line},,"),
    "row labels": pd.DataFrame(CELLS).to_csv(),
    "R's row names": '"rain","wet","level"\n' + "".join(f'"{i}",{x}\n' for i, x in enumerate(CLEAN.split()[1:])),
    "R's write.table": '"rain" "wet" "level"\n'
    + "".join(f'"{i}" "{a}" "{b}" {c}\n' for i, (a, b, c) in enumerate(zip(*CELLS.values()))),
    "a separator after each row": CLEAN.replace("\n", ",\n").replace("level,", "level"),
    "an empty column inside": each_line(lambda line: line.replace(",", ",,", 1)),
    "whole numbers as floats": CLEAN.replace(",10", ",10.0"),
}


@pytest.mark.parametrize("contents", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, contents):
    pd.testing.assert_frame_equal(read(contents), pd.DataFrame(CELLS).astype("category"))


def test_gzip_and_named_encodings(read):
    assert cells(read(gzip.compress(CLEAN.encode()), "table.CSV.GZ")) == CELLS
    assert cells(read(CLEAN.encode("utf-16"), encoding="utf-16")) == CELLS
    assert cells(read("a\ncafé\n".encode("cp1252"), encoding="cp1252")) == {"a": ["café"]}


@pytest.mark.parametrize("title", ["Lawn survey", "Lawn survey,,", "Lawn survey, 2024", "Lawn, May, 2024", "# a;b"])
def test_a_title_is_named_and_can_be_skipped(read, title):
    with pytest.raises(FileFormatError, match=r"table.csv: line 2 \('(Lawn|#).*skip=2"):
        read(f"\n{title}\n{CLEAN}")
    assert cells(read(f"\n{title}\n{CLEAN}", skip=2)) == CELLS


def test_a_title_above_a_semicolon_table(read):
    with pytest.raises(FileFormatError, match=r"line 1 \('Lawn, May'\).*skip=1"):
        read("Lawn, May\n" + CLEAN.replace(",", ";"))


@pytest.mark.parametrize("text", ["y,y\nn,y\ny,n\n", "y,n\nn,n\ny,y\n", "0,1\n1,1\n0,0\n", "y,\nn,n\ny,y\n"])
def test_a_first_row_of_data_is_not_taken_for_a_header(read, text):
    with pytest.raises(FileFormatError, match="no header, pass header=False or names="):
        read(text)
    assert read(text, header=False).shape == (3, 2)
    assert list(read(text, header=False)) == [0, 1]
    assert len(read(text, names=["a", "b"])["b"]) == 3


SURVEY = [f"{i},{'Yes' if i % 2 else 'No'},{i % 5 + 1},{20 + i * 7 % 61}" for i in range(1, 91)]
AGES = sum(int(line.split(",")[-1]) for line in SURVEY)


def follow_advice(read, text, argument):
    with pytest.raises(FileFormatError) as refusal:
        read(text)
    return read(text, **{argument: ast.literal_eval(re.search(rf"{argument}=(\[.*?\])", str(refusal.value))[1])})


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ([",Response,Response,Open-Ended Response"], []),
        (['Response ID,"Do you\ndrink tea?",Cups,Your age', "{id},{QID1},{QID2},{QID3}"], []),
        ([",,cups,years"], []),
        ([], ["Total,,,100"]),
        ([], [f",,270,{AGES}"]),
        ([], ["Gesamt,45,3.1,49.5"]),
        ([], ["Sum,,270,", "Mean,,3,50"]),
        ([], ["Source: our survey,,,"]),
        ([",Response,Response,Response"], ["", "Total,,,"]),
    ],
)
def test_rows_that_are_not_data_are_named_and_the_advice_removes_them(read, above, below):
    clean = read("\n".join(["id,tea,cups,age", *SURVEY]))
    text = "\n".join(["id,tea,cups,age", *above, *SURVEY, *below])
    pd.testing.assert_frame_equal(follow_advice(read, text, "skip"), clean)


def test_a_row_that_is_surely_totals_is_left_out(read):
    text = "\n".join(["id,tea,cups,age", *SURVEY])
    pd.testing.assert_frame_equal(read(f"{text}\nTotal,45,270,{AGES}"), read(text))
    assert len(read(f"{text}\nTotal,45,270,{AGES}", skip=[])) == 91
    with pytest.raises(FileFormatError, match="if it is data"):
        read("loss,days\n" + "None,1\nPartial,2\n" * 20 + "Total,9\n")


@pytest.mark.parametrize("rare", ["91,Maybe,3,40", "91,,,", "91,Yes,9,117", "91,Yes,3,unknown"])
def test_a_row_with_a_rare_value_is_data(read, rare):
    assert len(read("\n".join(["id,tea,cups,age", rare, *SURVEY]))) == 91
    assert len(read("\n".join(["id,tea,cups,age", *SURVEY, rare]))) == 91


def test_a_title_and_a_total_and_no_header_above_measurements(read):
    text = "\n".join(["Tea,survey,May,2024", "id,tea,cups,age", *SURVEY, "Total,,,"])
    with pytest.raises(FileFormatError, match="line 1 is a title, pass skip=1"):
        read(text)
    with pytest.raises(FileFormatError, match=r"line 93 .*skip=\[1, 93\]"):
        read(text, skip=1)
    assert read(text, skip=[1, 93]).shape == (90, 4)
    with pytest.raises(FileFormatError, match="header=False"):
        read("\n".join(SURVEY))


def test_one_piece_of_advice_covers_every_doubtful_mark(read):
    text = "a,b,c\n" + "".join(f"{i}.5,1,x\n" for i in range(200)) + "N/A,2,.\n1.5,.a,y\n1.5,-,y\n" + "1.5,2,y\n" * 3
    data = follow_advice(read, text, "missing")
    assert data.isna().sum().tolist() == [1, 2, 1] and list(data["b"].cat.categories) == [1, 2]
    assert cells(read("a\n+\n-\n")) == {"a": ["+", "-"]}


def test_blank_and_repeated_names_are_numbered_on_request(read):
    text = "Drink,,Other,Other\ntea,1,x,y\n"
    with pytest.raises(FileFormatError, match="header=True"):
        read(text)
    assert list(read(text, header=True)) == ["Drink", "column (2)", "Other (3)", "Other (4)"]


def test_measurements_are_plain_numbers(read):
    ages = [20 + i * 7 % 61 for i in range(90)]
    data = read("age;price;cost\n" + "".join(f"{age};{age}.50;{age},5\n" for age in ages) + "20;;?\n")
    assert data.dtypes.tolist() == [np.int64, float, float]
    assert cells(data) == {
        "age": [*ages, 20],
        **{name: [age + 0.5 for age in ages] + [None] for name in ("price", "cost")},
    }


@pytest.mark.parametrize(("thousands", "point"), [(",", "."), (".", ","), ("\u00a0", ","), ("'", ".")])
def test_thousands_are_told_from_fractions_by_the_files_decimal_sign(read, thousands, point):
    masses = list(range(900, 4000, 100))
    text = "bill;mass\n" + "".join(f"{m}{point}5;" + f"{m:,}\n".replace(",", thousands) for m in masses)
    assert cells(read(text)) == {"bill": [m + 0.5 for m in masses], "mass": masses}


def test_the_guesses_can_be_overruled(read):
    assert cells(read("a,b\na,b\nc,d\n", header=True)) == {"a": ["a", "c"], "b": ["b", "d"]}
    assert len(read("a,b\nrare,odd\n" + "x,y\n" * 5, skip=0)) == 6
    assert cells(read("a,b\n1,2\n", header=True, names=["x", "y"])) == {"x": [1], "y": [2]}
    assert cells(read("a b\n1 2\n", sep=" ")) == {"a": [1], "b": [2]}


def test_none_true_and_false_are_states(read):
    data = read("pain,smoker\nNone,TRUE\nMild,FALSE\nNone,FALSE\nSevere,TRUE\nMild,TRUE\n")
    assert data.notna().all(axis=None)
    assert (data["pain"] == "None").mean() == 2 / 5
    assert list(data["smoker"].cat.categories) == ["FALSE", "TRUE"]


def test_missing_marks(read):
    text = "rain,wet\nyes,yes\nno,?\n,no\nyes,NA\nno,no\n"
    assert cells(read(text)) == {
        "rain": ["yes", "no", None, "yes", "no"],
        "wet": ["yes", None, "no", None, "no"],
    }
    assert cells(read(text, missing=["?", "no"]))["wet"] == ["yes", None, None, "NA", None]
    assert cells(read(text, missing="NA"))["wet"] == ["yes", "?", "no", None, "no"]
    assert read(text, missing=()).notna().all(axis=None)
    assert cells(read("a\n1\n-9\n", missing=[-9])) == {"a": [1, None]}


def test_a_case_with_nothing_observed_is_kept(read):
    assert cells(read("a,b\n1,\n,\n2,3\n")) == {"a": [1, None, 2], "b": [None, None, 3]}
    assert cells(read("a,b\n1,\n2,3\n,\n,\n")) == {"a": [1, 2], "b": [None, 3]}
    assert cells(read('a\n1\n""\n2\n')) == {"a": [1, None, 2]}


def test_spellings_are_merged_or_kept_on_request(read):
    text = "gene\nAa\naa\naa\n"
    assert cells(read(text, case="merge")) == {"gene": ["aa"] * 3}
    assert cells(read(text, case="keep")) == {"gene": ["Aa", "aa", "aa"]}


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (["007", "7"], ["007", "7"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["0.5", "2", "1e-05"], [0.5, 2.0, 1e-5]),
        (["-1", "9007199254740993"], [-1, 9007199254740993]),
        (["1", "x"], ["1", "x"]),
        (['"(1,999, 20]"', "<5", "高"], ["(1,999, 20]", "<5", "高"]),
    ],
)
def test_only_plain_numbers_become_numbers(read, column, expected):
    assert cells(read("a,b\n" + "".join(f"{cell},z\n" for cell in column)))["a"] == expected


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("", "empty"),
        ('a\tb\n1\t"2\t"\n3\n', "line 3 .* has 1 cell"),
        ('"', "quotation mark"),
        ("a,b\n1,2\n\u00a0\n3,\n", "line 3 .* has 1 cell"),
        (",,\n\n", "empty"),
        ("a,b\n", "no rows"),
        ("a,b\nYes,1\nyes,2\n", "column 'a' has both 'Yes' and 'yes'"),
        ("a\nno\nno.\n", "has both"),
        ("a\n1\n１\n", "has both"),
        ("a\n1\n#DIV/0!\n", "could be a state or a missing cell"),
        ("a\ncafé\ncafe\u0301\n", "has both"),
        ("a,b\nx,N/A\ny,1\n", "column 'b' has 'N/A', which could be a state or a missing cell"),
        ("a,b\n1,2\n3\n4,5\n", r"line 3 \('3'\) has 1 cell"),
        ("a,b\n" + "1,2\n" * 9 + "3\n", "line 11 .* has 1 cell"),
        ("a,b\n1,2\n3,4,5\n4,5\n", "line 3 .* has 3 cell"),
        ('a,b\n"1,1",2\n3\n4,5\n', "line 3 .* has 1 cell"),
        ('a,b\n1,2\n3,"4\n4,5\n', "quotation mark"),
        (CLEAN + CLEAN, "header is repeated"),
        ("a,,c\n1,2,3\n", "no name to column 2"),
        ("a,b;c\n1,2;3\n", "sep="),
        ("a b\n1 2\n", "sep=' '"),
        ("a\nx\ncafé\n".encode("cp1252"), "line 3 is not utf-8"),
        (CLEAN.encode("utf-16-le"), "zero byte"),
        ("a," * 20_001, "limit of 20,000 columns"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_broken_or_ambiguous_file_is_refused(read, contents, message):
    with pytest.raises(FileFormatError, match=f"table.csv: .*{message}"):
        read(contents)


def test_a_long_row_is_noticed_where_pandas_starts_a_new_chunk(read):
    lines = ["a,b"] + ['"1",2'] * 270_000
    lines[2**18] = "1,2,3"
    with pytest.raises(FileFormatError, match=f"line {2**18 + 1} "):
        read("\n".join(lines))


def test_wrong_names_are_refused(read):
    for names in (["a"], ["a", "a", "b"], "abc"):
        with pytest.raises(FileFormatError, match="3 column"):
            read(CLEAN, names=names)
    with pytest.raises(FileFormatError, match="repeats names="):
        read(CLEAN, names=list(CELLS))


@pytest.mark.parametrize("seed", range(10))
def test_what_pandas_writes_comes_back(read, seed):
    rng = np.random.default_rng(seed)
    pools = [["a, b", 'say "c"', "d;e", "高", "two\nlines"], list(range(300)), ["None", "TRUE"]]
    frame = pd.DataFrame({f"x{j}": rng.choice(pools[rng.integers(3)], 400) for j in range(rng.integers(2, 6))})
    frame = frame.mask(rng.random(frame.shape) < 0.2)
    assert cells(read(frame.to_csv(index=False, sep=",;\t"[seed % 3]))) == cells(frame)


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.text('ab1.,,;\t"\n\n\r ?\ufeff', max_size=30), st.sampled_from([None, True, False]))
def test_any_text_gives_a_table_or_a_clear_error(tmp_path_factory, text, header):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    path.write_bytes(text.encode())
    try:
        data = read_table(path, header=header)
    except FileFormatError as error:
        assert str(error).startswith(str(path))
    else:
        assert data.size > 0
        assert all(dtype == "category" for dtype in data.dtypes)


def test_public_tables(public_data):
    votes = public_data / "tables/house-votes-84.data"
    with pytest.raises(FileFormatError, match="no header"):
        read_table(votes)
    data = read_table(votes, header=False)
    assert (data.shape, data.isna().sum(axis=None)) == ((435, 17), 392)
    for name, options in {
        "tables/agaricus-lepiota.data": {"header": None, "na_values": "?"},
        "tables/sachs.2005.discrete.txt": {"sep": "\t"},
        "textbook/dataset_17_2.csv": {"sep": ";"},
        "textbook/dataset_17_3.csv": {"sep": ";"},
        "density/nltcs.valid.data.gz": {"header": None},
    }.items():
        ours = read_table(public_data / name, header=False if "header" in options else None)
        assert cells(ours) == cells(pd.read_csv(public_data / name, **options))


@pytest.mark.parametrize("rare", ["abcdefgh", "abcdefgh1", "高" * 3, "x" * 32, "y" * 200, "a, b and then c"])
@pytest.mark.parametrize("place", [60, 70_000])
def test_a_cell_longer_than_those_of_the_first_rows_is_read_whole(read, rare, place):
    column = ["abc", "abcdefg"] * 35_005
    column[place : place + 2] = rare, rare + "2"
    table = pd.DataFrame({"a": ["u", "v"] * 35_005, "b": column})
    found = read(table.to_csv(index=False))
    assert found["a"].tolist() == table["a"].tolist() and found["b"].tolist() == column


def test_cells_that_differ_in_any_one_byte_are_different_states(read):
    states = ["a" * i + "b" + "a" * (29 - i) for i in range(30)] + ["a" * i for i in range(1, 31)]
    column = np.random.default_rng(0).permutation(states * 5).tolist()
    assert read("word\n" + "\n".join(column))["word"].tolist() == column


@pytest.mark.parametrize("line", [2**16, 2**16 + 1, 2**16 + 2])
def test_a_long_row_is_found_where_pandas_starts_a_new_chunk(read, line):
    lines = ["a,b", *["x,y", "y,x"] * 35_000]
    lines[line - 1] = "x,y,x"
    with pytest.raises(FileFormatError, match=f"line {line} .* has 3 cell"):
        read("\n".join(lines))


@pytest.mark.parametrize("sep", [",", ", ", "," + " " * 9])
def test_long_headings_above_short_cells_are_read_whole(read, sep):
    names = ["question", "question 1", "question 2", "高高高高", "How often, if ever, do you walk to work?"]
    lines = [[f'"{name}"' if "," in name else name for name in names], list("abcde"), list("fghij")]
    found = read("\n".join(map(sep.join, lines)))
    assert cells(found) == {name: list(pair) for name, pair in zip(names, ["af", "bg", "ch", "di", "ej"])}
