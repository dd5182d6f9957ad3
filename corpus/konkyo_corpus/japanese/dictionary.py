"""Sudachi's dictionary."""

from functools import cache
from typing import Any

from sudachipy import Dictionary


@cache
def dictionary() -> Any:
    """Sudachi's dictionary, opened once in a process."""
    return Dictionary(dict="core")
