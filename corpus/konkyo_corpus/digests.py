"""Digests that name stored results and seed choices. Changing one would change users' splits."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path


def digest(value: object) -> str:
    """A short digest of anything that JSON can hold.

    >>> digest({"a": 1, "b": ["朝食"]}) == digest({"b": ["朝食"], "a": 1})
    True
    """
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def checksum(path: Path) -> str:
    """A file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_digest(paths: Iterable[Path]) -> str:
    """A short digest of the contents of those `paths` that are files."""
    return digest([checksum(path) for path in sorted(filter(Path.is_file, paths))])
