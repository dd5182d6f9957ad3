"""A round's files in `pairs/`, and the report on it."""

import filecmp
import logging
import shutil
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from konkyo_corpus.atomic import atomic_file
from konkyo_corpus.japanese.tokens import Tokeniser
from konkyo_corpus.project import Project
from konkyo_corpus.records import Record, content_id
from konkyo_corpus.records.files import read_records, write_jsonl
from konkyo_corpus.records.options import AS_WRITTEN, ReadOptions
from konkyo_corpus.tasks import ENTAILMENT
from konkyo_pipeline.pairing.candidates import Candidates
from konkyo_pipeline.pairing.neighbours import Pair
from konkyo_pipeline.pairing.screens import Effect
from konkyo_pipeline.pairing.sources import record_sources

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Band:
    """A quota of pairs, and how much of it could be drawn."""

    name: str
    ranks: tuple[int, ...]
    wanted: int
    pairs: int


@dataclass(frozen=True)
class Round:
    name: str
    path: Path
    pairs: int
    candidates: int
    hypotheses: int
    bands: tuple[Band, ...]
    screened: Mapping[str, int]
    """How many sentences each screen caught."""
    expert_path: Path | None
    expert_pairs: int
    expected_entailment: float | None = None
    """The share of the first round's pairs that a model takes for entailments."""

    def as_dict(self) -> dict[str, Any]:
        """The report in the types that JSON has."""
        expert_path = self.expert_path and str(self.expert_path)
        return asdict(self) | {"path": str(self.path), "expert_path": expert_path}


@dataclass
class Draw:
    """The pairs drawn so far, for the crowd and for the expert."""

    candidates: Candidates
    tokenise: Tokeniser
    crowd: list[Record] = field(default_factory=list)
    expert: list[Record] = field(default_factory=list)
    _tokens: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def add(self, pair: Pair, **extra: object) -> bool:
        """Take a pair, and say whether it went to the crowd, so that it counts to its quota."""
        extra = {"rank": pair.rank, "similarity": pair.similarity} | extra
        if doubts := self.candidates.caught_by(Effect.EXPERT, *pair.sentences):
            extra["ambiguous"] = sorted({screen.matched for screen in doubts})
        if (tokens := self._tokens.get(pair.hypothesis)) is None:
            tokens = self._tokens[pair.hypothesis] = self.tokenise(pair.hypothesis)
        record = Record(content_id(*pair.sentences), *pair.sentences, tokens=tokens, extra=extra)
        (self.expert if doubts else self.crowd).append(record)
        return not doubts

    def save(self, project: Project, name: str, hypotheses: int, bands: Iterable[Band]) -> Round:
        """Write the round. What it replaces is kept in `pairs/earlier/`."""
        path, expert_path = round_files(project, name)
        records = [*self.crowd, *self.expert]
        record_sources(project, {text for record in records for text in record.sentences})
        _replace(path, self.crowd)
        _replace(expert_path, self.expert)
        if not self.expert:
            expert_path.unlink()
        caught = Counter(
            screen.name for found in self.candidates.caught.values() for screen in found
        )
        return Round(
            name,
            path,
            pairs=len(self.crowd),
            candidates=len(self.candidates.texts),
            hypotheses=hypotheses,
            bands=tuple(bands),
            screened=dict(sorted(caught.items())),
            expert_path=expert_path if self.expert else None,
            expert_pairs=len(self.expert),
        )


def round_files(project: Project, name: str) -> tuple[Path, Path]:
    """A round's file for the crowd, and its file for the expert."""
    return project.pairs / f"{name}.jsonl", project.pairs / f"{name}.expert.jsonl"


def has_pairs(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def pairs_in(paths: Iterable[Path], read_options: ReadOptions = AS_WRITTEN) -> set[tuple[str, str]]:
    """Every `(premise, hypothesis)` in these files of records."""
    files = (read_records(p, ENTAILMENT, options=read_options, ignore_labels=True) for p in paths)
    return {(record.premise, record.hypothesis) for file in files for record in file.records}


def _replace(path: Path, records: list[Record]) -> None:
    with atomic_file(path) as draft:
        write_jsonl(draft, records)
        if has_pairs(path) and not filecmp.cmp(path, draft, shallow=False):
            _keep_earlier(path)


def _keep_earlier(path: Path) -> None:
    """Copy a file aside: it may have been edited, or made from reviews and models now gone."""
    names = (path.parent / "earlier" / f"{path.stem}.{number}.jsonl" for number in count(1))
    copy = next(name for name in names if not name.exists())
    with atomic_file(copy) as draft:
        shutil.copyfile(path, draft)
    logger.warning("The new %s differs from the old one, which is kept as %s.", path.name, copy)
