"""The templates of the parser's page and plot. Every value in them is escaped."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from konkyo_corpus.atomic import atomic_file

_COLOURS = {"MajorClaim": "#b3261e", "Claim": "#9a6700", "Premise": "#1f5fbf"}


def colour(component_type: str) -> str:
    """Red, yellow and blue, as in the paper's figure 3."""
    return _COLOURS.get(component_type, "#5f6672")


def render(template: str, path: Path, **values: Any) -> None:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["colour"] = colour
    with atomic_file(path) as draft:
        draft.write_text(environment.get_template(template).render(values), encoding="utf-8")
