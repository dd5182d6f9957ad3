"""From a path to bytes, and from bytes to numbered lines."""

import codecs
import gzip
import io
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, cast

from charset_normalizer import from_bytes

from konkyo_corpus.errors import KonkyoError

STANDARD_INPUT = Path("-")
MAX_LINE_LENGTH = 256_000_000

_ENCODINGS = ["utf_8", "utf_16", "cp932", "euc_jp"]
_SAMPLE_BYTES = 1 << 18
_UTF16_NEWLINES = {codecs.BOM_UTF16_LE: b"\n\0", codecs.BOM_UTF16_BE: b"\0\n"}


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a file, a pipe or standard input (`-`) as a seekable stream, unzipping gzip."""
    with ExitStack() as stack:
        stream: IO[bytes] = (
            sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(path.open("rb"))
        )
        if not stream.seekable():
            pipe, stream = stream, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, stream)
            stream.seek(0)
        if peek(stream, 2) == b"\x1f\x8b":
            stream = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=stream, mode="rb")))
        try:
            yield stream
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise KonkyoError(f"{path} is a damaged gzip file ({error}). Copy it again.") from None


def peek(stream: IO[bytes], size: int) -> bytes:
    start = stream.tell()
    head = stream.read(size)
    stream.seek(start)
    return head


def numbered_lines(
    stream: IO[bytes], path: Path, encoding: str | None = None
) -> Iterator[tuple[int, str]]:
    """Decode strictly, yielding each line with its number and without its line end."""
    encoding = _codec(encoding or _encoding_of(peek(stream, _SAMPLE_BYTES)))
    text = io.TextIOWrapper(stream, encoding=encoding)
    number = 0
    try:
        while line := text.readline(MAX_LINE_LENGTH):
            number += 1
            if len(line) == MAX_LINE_LENGTH:
                raise KonkyoError(
                    f"{path}, line {number} has over {MAX_LINE_LENGTH:,} characters. "
                    "Save the file with one row a line."
                )
            yield number, line.removesuffix("\n")
    except UnicodeError as error:
        raise _broken_byte(path, number, encoding, error) from None


def read_text(path: Path, encoding: str | None = None) -> str:
    """A whole text file in any usual encoding, its lines joined by line feeds."""
    with open_bytes(path) as stream:
        return "\n".join(line for _, line in numbered_lines(stream, path, encoding))


def _encoding_of(head: bytes) -> str:
    if len(head) == _SAMPLE_BYTES:
        newline = _UTF16_NEWLINES.get(head[:2], b"\n" if b"\n" in head else b"\r")
        head = head.rpartition(newline)[0]
    match = from_bytes(head, cp_isolation=_ENCODINGS, threshold=1.0).best()
    return match.encoding if match else "utf_8"


def _codec(encoding: str) -> str:
    try:
        name = codecs.lookup(encoding).name
    except LookupError:
        raise KonkyoError(
            f"There is no encoding {encoding!r}. Use utf-8, utf-16, cp932 or euc-jp."
        ) from None
    # What Windows calls Shift_JIS is CP932, which adds ①, ㈱ and 髙.
    return {"utf-8": "utf-8-sig", "shift_jis": "cp932"}.get(name, name)


def _broken_byte(path: Path, lines_read: int, encoding: str, error: UnicodeError) -> KonkyoError:
    line, what = lines_read + 1, "the text"
    if isinstance(error, UnicodeDecodeError):
        before = error.object[: error.start].decode(error.encoding, "ignore")
        line += before.count("\n") or before.count("\r")
        what = f"byte 0x{error.object[error.start]:02X}"
    return KonkyoError(
        f"{path}, line {line}: {what} is not valid {encoding.removesuffix('-sig').upper()}. "
        "Mend that line, or save the file again as UTF-8."
    )
