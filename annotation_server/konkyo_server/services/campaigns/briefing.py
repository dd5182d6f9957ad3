"""What workers read before a task: the standard texts, or the author's in their place."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records.fields import Tokenise
from konkyo_corpus.tasks import LANGUAGES, TaskKind
from konkyo_corpus.tasks.definition import MAX_TEXT_LENGTH
from konkyo_corpus.tasks.examples import Example, cut_examples, parse_examples
from konkyo_server.services.campaigns.store import Campaign

LOCALES = Path(__file__).parents[2] / "locales"
PARTS = ("instructions", "examples", "practice", "pay", "consent")
EXAMPLE_PARTS = ("examples", "practice")


@dataclass(frozen=True)
class Briefing:
    instructions: str
    examples: list[Example]
    practice: list[Example]
    pay: str
    consent: str


def briefing(campaign: Campaign, language: str) -> Briefing:
    texts = texts_of(campaign, language)
    return Briefing(
        texts["instructions"],
        parse_examples(campaign.kind, texts["examples"]),
        parse_examples(campaign.kind, texts["practice"]) if campaign.rules.practice else [],
        texts["pay"],
        texts["consent"],
    )


def texts_of(campaign: Campaign, language: str) -> dict[str, str]:
    """Each part as a worker gets it."""
    standard = _standard(campaign, language)
    return {part: own_text(campaign.texts, part, language) or standard[part] for part in PARTS}


def own_text(texts: Mapping[str, str], part: str, language: str) -> str:
    """The author's words for a part, or nothing where the standard text serves.

    Every worker reads Japanese, so the Japanese stands in until the English is written or reset.
    """
    return texts.get(f"{part}.{language}", texts.get(f"{part}.ja", ""))


def checked_text(kind: TaskKind, part: str, text: str, tokenise: Tokenise) -> str:
    """A part as it is stored."""
    text = "\n".join(line.rstrip() for line in text.strip().splitlines())
    if len(text) > MAX_TEXT_LENGTH or "\0" in text:
        raise KonkyoError("A text may hold at most 5,000 characters, and no NUL.")
    return cut_examples(kind, text, tokenise) if part in EXAMPLE_PARTS else text


def with_cut_examples(kind: TaskKind, tokenise: Tokenise) -> TaskKind:
    """The kind as a campaign stores it, with its examples checked and cut into tokens."""
    cut = {
        part: {
            language: checked_text(kind, part, getattr(kind.definition, part)[language], tokenise)
            for language in LANGUAGES
        }
        for part in EXAMPLE_PARTS
    }
    return TaskKind.of(kind.name, kind.stored() | cut)


@cache
def _catalogue(language: str) -> dict[str, Any]:
    return tomllib.loads((LOCALES / language / "briefing.toml").read_text(encoding="utf-8"))


def _standard(campaign: Campaign, language: str) -> dict[str, str]:
    catalogue, rules = _catalogue(language), campaign.rules
    pay = ["prolific" if rules.platform == "prolific" else "code"]
    if rules.checks_per_task:
        pay += ["checks", "rejected_with_code" if rules.code_when_rejected else "rejected_no_code"]
    kind = campaign.kind.definition
    texts = {
        "instructions": kind.instructions[language] or kind.question[language],
        "examples": kind.examples[language],
        "practice": kind.practice[language],
        "pay": "\n".join(catalogue["pay"][sentence] for sentence in pay),
        "consent": catalogue["consent"],
    }
    return {part: texts[part].strip() for part in PARTS}
