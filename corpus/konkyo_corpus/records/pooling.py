"""Reads several files at once, and pools those that are doccano's shares of one project."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from konkyo_corpus.records import BY_MAJORITY, Record
from konkyo_corpus.records.files import DOCCANO, RecordFile, UnclearKind
from konkyo_corpus.tasks import TaskKind
from konkyo_corpus.votes import majority

Read = Callable[[Path, TaskKind | None], RecordFile]

_POOLED = Path(f"{DOCCANO}.jsonl")
"""doccano names each file after its annotator, and no release may."""


def read_together(paths: Sequence[Path], read: Read) -> list[RecordFile]:
    """Each file's records. doccano's files of the same items become one, with all their votes.

    `read` is told a kind only for a share whose own labels are too few to tell it.
    """
    files: list[RecordFile] = []
    unclear: dict[Path, UnclearKind] = {}
    for path in paths:
        try:
            files.append(read(path, None))
        except UnclearKind as error:
            unclear[path] = error
    shares = [file for file in files if file.layout == DOCCANO]
    if not shares:
        for fault in unclear.values():
            raise fault
        return files
    fullest = max(shares, key=lambda file: len({a for r in file.records for a in r.votes or ()}))
    for path, fault in unclear.items():
        files.append(read(path, fullest.kind))
        if files[-1].layout != DOCCANO:
            raise fault
    items = set(map(_item, fullest.records))
    pooled = [
        file.path
        for file in files
        if file.layout == DOCCANO and not items.isdisjoint(map(_item, file.records))
    ]
    if len(pooled) == 1:
        return files
    apart = [file for file in files if file.path not in pooled]
    return [_pooled([read(path, fullest.kind) for path in dict.fromkeys(pooled)]), *apart]


def _item(record: Record) -> tuple[str, ...]:
    return (record.id, *record.sentences)


def _pooled(shares: Sequence[RecordFile]) -> RecordFile:
    kind = shares[0].kind
    first: dict[tuple[str, ...], tuple[Record, int]] = {}
    votes: dict[tuple[str, ...], Counter[str]] = {}
    for share in shares:
        for record, line in zip(share.records, share.lines, strict=True):
            first.setdefault(_item(record), (record, line))
            votes.setdefault(_item(record), Counter()).update(record.votes or {})
    records = []
    for item, (record, _) in first.items():
        label = majority(kind, votes[item])
        settled_by = BY_MAJORITY if label else None
        counts = dict(votes[item]) or None
        records.append(replace(record, label=label, votes=counts, settled_by=settled_by))
    return RecordFile(_POOLED, kind, DOCCANO, records, [line for _, line in first.values()])
