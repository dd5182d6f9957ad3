"""From a path to bytes, and from bytes to numbered lines."""

import codecs
import gzip
import io
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, cast

from charset_normalizer import from_bytes

from konkyo_corpus.errors import KonkyoError

STANDARD_INPUT = Path("-")
MAX_LINE_LENGTH = 128_000_000
MAX_EXPANSION = 200
"""How many times its own size a zip or Parquet file may expand to. Real ones stay under 20."""
EXPANSION_ALLOWED_BYTES = 200_000_000
"""What even the smallest may expand to."""

_ENCODINGS = ["utf_8", "utf_16", "cp932", "euc_jp"]
_HEAD_BYTES = 1 << 20
_BLOCK_BYTES = 1 << 18
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# A byte below "0" is a whole character in each of the other encodings.
_WHOLE_CHARACTERS = re.compile(rb".*[\0-/]", re.DOTALL)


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
            raise KonkyoError(
                "{path} is a damaged {kind} file ({cause}). Copy it again.",
                path=path,
                kind="gzip",
                cause=error,
            ) from None


def check_expansion(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > (limit := max(EXPANSION_ALLOWED_BYTES, MAX_EXPANSION * packed)):
        raise KonkyoError(
            "{path} expands from {size:,} bytes to over {limit:,}, the limit for a file of its "
            "size. If it really holds so much, save it as plain CSV, which has no limit.",
            path=path,
            size=packed,
            limit=limit,
        )


def peek(stream: IO[bytes], size: int) -> bytes:
    start = stream.tell()
    head = stream.read(size)
    stream.seek(start)
    return head


def read_text(path: Path, encoding: str | None = None) -> str:
    """A whole text file in any usual encoding, its lines joined by line feeds."""
    with open_bytes(path) as stream:
        return "\n".join(line for _, line in numbered_lines(stream, path, encoding))


def numbered_lines(
    stream: IO[bytes], path: Path, encoding: str | None = None
) -> Iterator[tuple[int, str]]:
    """Decode strictly, yielding each line with its number and without its line end."""
    codec = _codec(encoding or _encoding_of(peek(stream, _HEAD_BYTES), path))
    return enumerate(chain.from_iterable(_blocks_of_lines(stream, path, codec)), 1)


def _encoding_of(head: bytes, path: Path) -> str:
    if head.startswith(_UTF16_MARKS):
        return "utf_16"
    if len(head) == _HEAD_BYTES:
        whole = _WHOLE_CHARACTERS.match(head)
        # Failing such a byte, UTF-8 at least tells where its last character begins.
        head = whole[0] if whole else head.rstrip(bytes(range(0x80, 0xC0)))[:-1]
    matches = from_bytes(head, cp_isolation=_ENCODINGS, threshold=1.0)
    # Best first, but UTF-8 with only a few accents, as in Sürä, may rank below the others.
    if fitting := [match.encoding for match in matches]:
        return "utf_8" if "utf_8" in fitting else fitting[0]
    line = head.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
    raise KonkyoError(
        "{path} is not valid UTF-8, UTF-16, CP932 or EUC-JP. If it is meant to be UTF-8, mend line"
        " {line}. Otherwise save it again as UTF-8.",
        path=path,
        line=line,
        shell="Or name its encoding with --encoding.",
    )


def _blocks_of_lines(stream: IO[bytes], path: Path, codec: str) -> Iterator[list[str]]:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(codec)(), translate=True)
    unfinished: list[str] = []
    number = 1
    for block in chain(iter(lambda: stream.read(_BLOCK_BYTES), b""), [b""]):
        try:
            *lines, rest = decoder.decode(block, final=not block).split("\n")
        except UnicodeError as error:
            raise _undecodable(path, number, codec, error) from None
        if lines:
            lines[0], unfinished = "".join([*unfinished, lines[0]]), []
        unfinished.append(rest)
        number += len(lines)
        if sum(map(len, unfinished)) > MAX_LINE_LENGTH:
            raise KonkyoError(
                "{path}, line {line}: it has over {limit:,} characters. Save the file with a row a"
                " line.",
                path=path,
                line=number,
                limit=MAX_LINE_LENGTH,
            )
        yield lines
    if any(unfinished):
        yield ["".join(unfinished)]


def _codec(encoding: str) -> str:
    try:
        name = codecs.lookup(encoding.lower().replace("windows-31j", "cp932")).name
        "".encode(name)  # Refuses codecs that are not for text, such as zip.
    except LookupError:
        raise KonkyoError(
            "There is no encoding {name!r}. Use utf-8, utf-16, cp932 or euc-jp.", name=encoding
        ) from None
    # What Windows calls Shift_JIS is CP932, which adds ①, ㈱ and 髙.
    return {"utf-8": "utf-8-sig", "shift_jis": "cp932"}.get(name, name)


def _undecodable(path: Path, line: int, codec: str, error: UnicodeError) -> KonkyoError:
    """`line` is the one in which the block that did not decode begins."""
    what = "the text"
    if isinstance(error, UnicodeDecodeError):
        before = error.object[: error.start].decode(error.encoding, "replace")
        line += before.replace("\r\n", "\n").replace("\r", "\n").count("\n")
        what = f"byte 0x{error.object[error.start]:02X}"
    return KonkyoError(
        "{path}, line {line}: {what} is not valid {encoding}. Mend that line, or save the file "
        "again as UTF-8.",
        path=path,
        line=line,
        what=what,
        encoding=codec.removesuffix("-sig").upper(),
    )
