"""Faults that HTTP tells apart, and refused forms. Any other `KonkyoError` is a 422."""

from collections.abc import Mapping, Sequence
from typing import Any

from konkyo_corpus.errors import KonkyoError, Message


class NotSignedIn(KonkyoError):
    """401."""


class StaleForm(KonkyoError):
    """403."""


class NotFound(KonkyoError):
    """404."""


class Conflict(KonkyoError):
    """409."""


def refusal(
    faults: Sequence[Mapping[str, Any]], titles: Mapping[str, Message] | None = None
) -> KonkyoError:
    """The first of pydantic's `errors()` in plain words, under its field's title if it has one."""
    fault = faults[0]
    problem = _problem(fault["type"], fault.get("ctx", {}))
    if not (field := ".".join(map(str, fault["loc"]))):
        return KonkyoError(problem)
    return KonkyoError(
        "{field}: {problem}", field=(titles or {}).get(field, field), problem=problem
    )


def _problem(kind: str, limits: Mapping[str, Any]) -> Message:
    match kind:
        case "value_error" if isinstance(limits["error"], KonkyoError):
            return limits["error"].message
        case "missing" | "string_too_short" | "too_short":
            return Message("Fill this in.")
        case "int_parsing" | "int_type" | "int_from_float":
            return Message("Give a whole number.")
        case "float_parsing" | "float_type" | "decimal_parsing" | "finite_number":
            return Message("Give a number.")
        case "greater_than":
            return Message("Give a number above {limit:,.10g}.", limit=limits["gt"])
        case "greater_than_equal":
            return Message("Give {limit:,.10g} or more.", limit=limits["ge"])
        case "less_than_equal":
            return Message("Give {limit:,.10g} or less.", limit=limits["le"])
        case "string_too_long" | "too_long":
            return Message("This is too long. The limit is {limit:,}.", limit=limits["max_length"])
        case "string_pattern_mismatch":
            return Message("This is not in the expected form. Check it for stray characters.")
        case "literal_error" | "enum":
            return Message("Choose {choices}.", choices=limits["expected"])
    return Message("This value cannot be used.")
