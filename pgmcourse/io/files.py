"""Text in and out of files: bounded reads, and writes that happen whole or not at all."""

import gzip
import os
import zlib
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pgmcourse.core.atomic import write_whole

FilePath = str | os.PathLike[str]

MIB = 2**20


class FileFormatError(ValueError):
    """A file is broken, ambiguous or too large, or its format cannot hold the model."""


@contextmanager
def naming(path: FilePath) -> Iterator[None]:
    """Put the file's name in front of any complaint about what it holds."""
    try:
        yield
    except ValueError as error:
        raise FileFormatError(f"{os.fspath(path)}: {error}") from None
    except RecursionError:
        raise FileFormatError(f"{os.fspath(path)}: the contents are nested too deeply") from None


def excerpt(text: object) -> str:
    """Quote a piece of a file for a message, cut short if it is long."""
    quoted = repr(text)
    return quoted if len(quoted) <= 70 else quoted[:67] + "..."


def distinct(names: Iterable[Hashable], what: str) -> tuple:
    """The names, provided that none comes twice."""
    names = tuple(names)
    if len(set(names)) < len(names):
        raise ValueError(f"{what} include {excerpt(Counter(names).most_common(1)[0][0])} more than once")
    return names


def format_suffix(path: FilePath) -> str:
    """The ending that names the format: ``.bif`` for ``ALARM.BIF.gz``."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def _is_gzipped(path: FilePath) -> bool:
    return os.fspath(path).lower().endswith(".gz")


def read_bytes(path: FilePath, limit: int) -> bytes:
    """A file's contents, unpacked if its name ends in ``.gz``. Reading stops at ``limit`` bytes."""
    file = Path(path)
    stored = file.stat().st_size
    pieces, size = [], 0
    try:
        with gzip.open(path) if _is_gzipped(path) else file.open("rb") as stream:
            while max(size, stored) <= limit and (piece := stream.read(max(stored, MIB))):
                pieces.append(piece)
                size += len(piece)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"the name ends in .gz, but this is not a whole gzip file ({error})") from None
    if max(size, stored) > limit:
        raise ValueError(f"the contents are larger than the limit of {limit // MIB} MiB")
    return b"".join(pieces)


def read_utf8(path: FilePath, limit: int, encoding: str = "utf-8") -> bytes:
    """A file's text as UTF-8, without a byte-order mark, and with ``\\n`` for every kind of line end."""
    advice = "save the file as UTF-8 text, or name its encoding with encoding="
    text = read_bytes(path, limit)
    if encoding != "utf-8" or not text.isascii():  # ASCII is UTF-8 already, and a large table is slow to copy.
        try:
            text = text.decode(encoding).removeprefix("\ufeff").encode()
        except UnicodeDecodeError as error:
            line = text.count(b"\n", 0, error.start) + 1
            raise ValueError(f"line {line} is not {encoding} text; {advice}") from None
    if b"\0" in text:
        line = text.count(b"\n", 0, text.index(b"\0")) + 1
        raise ValueError(f"line {line} has a zero byte, as UTF-16 and binary files do; {advice}")
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def write_text(path: FilePath, text: str, limit: int) -> None:
    """Replace a file in one step, so that a failure leaves the old one whole."""
    contents = text.encode()
    if len(contents) > limit:
        raise ValueError(f"the file would be larger than the {limit // MIB} MiB that can be read back")
    write_whole(path, gzip.compress(contents, 6, mtime=0) if _is_gzipped(path) else contents)
