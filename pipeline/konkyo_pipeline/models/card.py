"""`model.json`: what a stored model is, what it learned from, and how well it does."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.tasks import ENTAILMENT, FEATURE, POLARITY, TaskKind, stored_kind

FORMAT = 3
"""Up to format 2, a card has no `tasks`, and a cross-encoder gives one logit for the label.

In format 1, the filters have no word model, and the token model sees no context.
"""
FILTERS_NAME = "filters"
CARD_FILE = "model.json"


@dataclass(frozen=True)
class Card:
    kind: str
    """`encoder`, `filters`, or the name of the task kind that it learned."""
    encoder: str
    """The name or folder that it started from."""
    fingerprint: str
    """A digest of the files that decide its output."""
    window: int
    """The most pieces that one pass takes."""
    starter: bool = False
    settings: dict[str, Any] = field(default_factory=dict)
    data: list[dict[str, Any]] = field(default_factory=list)
    calibration: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, Any] = field(default_factory=dict)
    tasks: dict[str, Any] = field(default_factory=dict)
    """The definition of each task kind that it learned, by name."""
    dictionary: str | None = None
    """The version of Sudachi's dictionary that its lexical models learned with."""
    format: int = FORMAT

    @property
    def kinds(self) -> list[TaskKind]:
        """The task kinds that it learned. An encoder has none."""
        if self.tasks:
            return [stored_kind(name, definition) for name, definition in self.tasks.items()]
        return {FILTERS_NAME: [FEATURE, POLARITY], ENTAILMENT.name: [ENTAILMENT]}.get(self.kind, [])

    def write(self, folder: Path) -> None:
        text = json.dumps({"format": self.format} | asdict(self), ensure_ascii=False, indent=2)
        (folder / CARD_FILE).write_text(text + "\n", encoding="utf-8")


def read_card(folder: Path) -> Card:
    path = folder / CARD_FILE
    try:
        fields = json.loads(path.read_text(encoding="utf-8"))
        if (found := fields["format"]) > FORMAT:
            raise KonkyoError(
                f"{path} has format {found}, and this konkyo reads up to {FORMAT}. Upgrade konkyo."
            )
        return Card(**fields)
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise damaged(folder, error) from None


def damaged(folder: Path, error: Exception) -> KonkyoError:
    return KonkyoError(
        f"The model in {folder} is damaged ({error!s:.200}). "
        "Delete the folder, then train it again or restore a copy."
    )
