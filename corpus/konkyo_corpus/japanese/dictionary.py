"""Sudachi's dictionary, and its tokeniser."""

import threading
from functools import cache
from typing import Any

from sudachipy import Dictionary


@cache
def dictionary() -> Any:
    """Sudachi's dictionary, opened once in a process."""
    return Dictionary(dict="core")


def morphemes(text: str) -> Any:
    """Sudachi's analysis of a text of up to 49,149 bytes."""
    return _tokeniser(threading.get_ident()).tokenize(text)


@cache
def _tokeniser(thread: int) -> Any:
    """A tokeniser serves one thread at a time, so each has its own."""
    return dictionary().tokenizer()
