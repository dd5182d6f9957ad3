"""What a user says about a file of records that does not explain itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ReadOptions:
    """The command line's `--map`, `--label` and `--encoding`. They outrank what a file shows."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """For a record's field, the column that holds it: its name, or its number counted from 1."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """For a value in the file, the label that it means."""
    encoding: str | None = None


AS_WRITTEN = ReadOptions()
"""No options: the file speaks for itself."""
