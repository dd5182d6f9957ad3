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

_BYTE_ENCODINGS = ["utf_8", "cp932", "euc_jp"]
_ENCODINGS = [*_BYTE_ENCODINGS, "utf_16"]
_HIRAGANA = re.compile("[ぁ-ん]")
_BLOCK_BYTES = 1 << 18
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
    return enumerate(chain.from_iterable(_blocks_of_lines(stream, path, encoding)), 1)


def _blocks_of_lines(stream: IO[bytes], path: Path, encoding: str | None) -> Iterator[list[str]]:
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    unfinished: list[str] = []
    lines_read = length = 0
    for text, fault in _decoded(stream, encoding):
        *lines, rest = newlines.decode(text, final=not text or bool(fault)).split("\n")
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished, length = [], 0
        unfinished.append(rest)
        length, lines_read = length + len(rest), lines_read + len(lines)
        if length > MAX_LINE_LENGTH:
            fault = f"it has over {MAX_LINE_LENGTH:,} characters. Save the file with a row a line."
        if fault:
            raise KonkyoError(f"{path}, line {lines_read + 1}: {fault}")
        yield lines
    if length:
        yield ["".join(unfinished)]


def _decoded(stream: IO[bytes], encoding: str | None) -> Iterator[tuple[str, str | None]]:
    """Blocks of text. The last is empty, or ends at a broken byte and says what is wrong."""
    block = stream.read(_BLOCK_BYTES)
    # ASCII says nothing of the encoding, which is chosen at the first block that does.
    while not encoding and block and block.isascii():
        yield block.decode(), None
        block = stream.read(_BLOCK_BYTES)
    codec = _codec(encoding or _encoding_of(block))
    decoder = codecs.getincrementaldecoder(codec)()
    while True:
        state = decoder.getstate()
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeDecodeError as error:
            decoder.setstate(state)
            good = max(0, len(block) - len(error.object) + error.start)
            yield (
                decoder.decode(block[:good]),
                _broken(f"byte 0x{error.object[error.start]:02X}", codec),
            )
            return
        except UnicodeError:
            yield "", _broken("the text", codec)
            return
        if text:
            yield text, None
        if not block:
            yield "", None
            return
        block = stream.read(_BLOCK_BYTES)


def read_text(path: Path, encoding: str | None = None) -> str:
    """A whole text file in any usual encoding, its lines joined by line feeds."""
    with open_bytes(path) as stream:
        return "\n".join(line for _, line in numbered_lines(stream, path, encoding))


def _encoding_of(head: bytes) -> str:
    if len(head) == _BLOCK_BYTES:
        newline = _UTF16_NEWLINES.get(head[:2], b"\n" if b"\n" in head else b"\r")
        head = head.rpartition(newline)[0] or head
    matches = from_bytes(head, cp_isolation=_ENCODINGS, threshold=1.0)
    # UTF-8 is hardly ever valid by chance, yet with only a few accents it may rank below CP932.
    if any("utf_8" in match.could_be_from_charset for match in matches):
        return "utf_8"
    match = matches.best()
    # A broken byte must be blamed on its own line, and not turn the whole file into another
    # encoding's garbage. Only the right encoding finds hiragana.
    found = {name: len(_HIRAGANA.findall(head.decode(name, "ignore"))) for name in _BYTE_ENCODINGS}
    if match and (match.encoding == "utf_16" or found[match.encoding] >= found["utf_8"]):
        return match.encoding
    return "utf_16" if head[:2] in _UTF16_NEWLINES else max(found, key=found.__getitem__)


def _codec(encoding: str) -> str:
    try:
        name = codecs.lookup(encoding.lower().replace("windows-31j", "cp932")).name
        "".encode(name)  # Refuses codecs that are not for text, such as zip.
    except LookupError:
        raise KonkyoError(
            f"There is no encoding {encoding!r}. Use utf-8, utf-16, cp932 or euc-jp."
        ) from None
    # What Windows calls Shift_JIS is CP932, which adds ①, ㈱ and 髙.
    return {"utf-8": "utf-8-sig", "shift_jis": "cp932"}.get(name, name)


def _broken(what: str, codec: str) -> str:
    return (
        f"{what} is not valid {codec.removesuffix('-sig').upper()}. "
        "Mend that line, or save the file again as UTF-8."
    )
