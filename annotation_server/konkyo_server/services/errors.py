"""Faults that HTTP tells apart. Any other `KonkyoError` is a 422."""

from konkyo_corpus.errors import KonkyoError


class NotSignedIn(KonkyoError):
    """401."""


class NotFound(KonkyoError):
    """404."""


class Conflict(KonkyoError):
    """409."""
