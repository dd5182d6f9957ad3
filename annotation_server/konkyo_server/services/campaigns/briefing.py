"""What workers read before a task: the standard texts, or the author's in their place."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import Engine

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.record_fields import find_answer
from konkyo_corpus.tasks import TaskKind
from konkyo_server.db import writing
from konkyo_server.services.campaigns.store import Campaign, find_campaign, revise_campaign

LANGUAGES = ("en", "ja")
LOCALES = Path(__file__).parents[2] / "locales"
PARTS = ("instructions", "examples", "practice", "pay", "consent")
MAX_TEXT_LENGTH = 5_000


@dataclass(frozen=True)
class Example:
    """A question with its answer and the reason, to read or to practise on."""

    sentence: str
    """The premise, or the only sentence."""
    tokens: tuple[str, ...]
    label: str
    rationale: tuple[int, ...]
    reason: str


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
    """Each part as a worker gets it.

    The author's words, even in the other language, outrank a standard text that they replaced.
    """
    texts = _standard(campaign, language)
    for source in sorted(LANGUAGES, key=lambda source: source == language):
        for part in PARTS:
            texts[part] = campaign.texts.get(f"{part}.{source}", texts[part])
    return texts


def save_texts(engine: Engine, name: str, language: str, texts: Mapping[str, str]) -> None:
    """Keep the parts that the author changed. An empty part goes back to the standard text."""
    with writing(engine) as connection:
        campaign = find_campaign(connection, name)
        shown, kept = texts_of(campaign, language), dict(campaign.texts)
        for part in PARTS:
            text = "\n".join(line.rstrip() for line in texts[part].strip().splitlines())
            if len(text) > MAX_TEXT_LENGTH or "\0" in text:
                raise KonkyoError("A text may hold at most 5,000 characters, and no NUL.")
            if part in ("examples", "practice"):
                parse_examples(campaign.kind, text)
            if not text:
                kept.pop(f"{part}.{language}", None)
            elif text != shown[part]:
                kept[f"{part}.{language}"] = text
        revise_campaign(connection, campaign, texts=kept)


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


def parse_examples(kind: TaskKind, text: str) -> list[Example]:
    """Read blocks of lines, with a blank line between them.

    A block is the sentence; for a pair, the hypothesis with `|` between its tokens and `[ ]`
    round the unsupported ones; the answer; and the reason.
    """
    blocks = (block.splitlines() for block in re.split(r"\n{2,}", text) if block)
    return [_example(kind, lines) for lines in blocks]


def _example(kind: TaskKind, lines: list[str]) -> Example:
    where = f"The example that begins {lines[0][:20]!r}"
    if len(lines) < (wanted := 4 if kind.paired else 3):
        raise KonkyoError(f"{where} needs {wanted} lines.")
    if not (label := find_answer(kind, lines[wanted - 2])):
        raise KonkyoError(f"{where} needs one of {', '.join(kind.answers)} on line {wanted - 1}.")
    pieces = [piece.strip() for piece in re.split("[|｜]", lines[1])] if kind.paired else []
    tokens = tuple(re.sub(r"^[\[［](.+)[\]］]$", r"\1", piece) for piece in pieces)
    rationale = tuple(index for index, token in enumerate(tokens) if token != pieces[index])
    if bool(rationale) != (label in kind.rationale_labels) or not all(tokens):
        raise KonkyoError(
            f"{where} needs whole tokens in [ ] if, and only if, it is non_entailment."
        )
    return Example(lines[0], tokens, label, rationale, " ".join(lines[wanted - 1 :]))
