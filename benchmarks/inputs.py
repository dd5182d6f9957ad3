"""Inputs of any size, spliced from the bundled examples. They say nothing about quality."""

import csv
import re
from dataclasses import replace
from pathlib import Path
from random import Random

from konkyo_corpus.records import Record, content_id
from konkyo_corpus.records.files import write_jsonl
from konkyo_corpus.tasks import FEATURE, TaskKind
from konkyo_pipeline.models.training.starter import starter_rows

_JOINT = re.compile(r"(?<=[一-龥ァ-ヺー][はがもにでを])")


def write_reviews(path: Path, sentences: int) -> None:
    """Five sentences a review. A fifth of them recur, and the rest nearly all occur once."""
    chance = Random(1)
    whole = [row.text for row in starter_rows(FEATURE) if row.text.endswith("。")]
    cuts = [(text, joint.start()) for text in whole for joint in _JOINT.finditer(text)]
    heads, tails = [text[:at] for text, at in cuts], [text[at:] for text, at in cuts]
    recurring = [chance.choice(heads) + chance.choice(tails) for _ in range(sentences // 30)]

    def sentence() -> str:
        if (draw := chance.random()) < 0.2:
            return chance.choice(whole if draw < 0.1 else recurring)
        return "".join(chance.choices(heads, k=2)) + chance.choice(tails)

    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["review_id", "hotel", "text"])
        for number in range(sentences // 5):
            writer.writerow([number, number % 200, "".join(sentence() for _ in range(5))])


def write_labelled(path: Path, kind: TaskKind, count: int, start: int = 0) -> None:
    """The bundled rows of a task, made distinct by a room number."""
    chance, rows = Random(start), starter_rows(kind)

    def numbered(number: int) -> Record:
        row, room = chance.choice(rows), f"{number}号室、"
        if not kind.paired:
            return replace(row, id=content_id(room), text=room + row.text, split=None)
        return replace(
            row,
            id=content_id(room),
            premise=room + row.premise,
            hypothesis=room + row.hypothesis,
            tokens=(room + row.tokens[0], *row.tokens[1:]),
            split=None,
        )

    write_jsonl(path, map(numbered, range(start, start + count)))
