"""Writes a release. Nothing in it depends on the time, the place or the machine."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from konkyo_corpus.atomic import atomic_folder
from konkyo_corpus.jrte import jrte_line
from konkyo_corpus.record_files import record_to_dict
from konkyo_corpus.records import SPLITS, Record, content_id
from konkyo_corpus.release.card import CARD, dataset_card
from konkyo_corpus.release.folder import MANIFEST, check_replaceable, write_manifest
from konkyo_corpus.release.parts import SIMULATED, Judgment, Part, Source
from konkyo_corpus.spreadsheet import write_spreadsheet
from konkyo_corpus.tables.table import as_text
from konkyo_corpus.tasks import BUILT_IN, TaskKind

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_encode = json.JSONEncoder(ensure_ascii=False).encode


def write_release(folder: Path, parts: Sequence[Part]) -> dict[str, Any]:
    """Make `folder` a release of `parts`, whole or not at all, and return its manifest."""
    with atomic_folder(folder) as draft:
        taken = {CARD.casefold(), MANIFEST}
        # Imported files choose first, since they have a right to their names.
        ordered = sorted(parts, key=lambda part: not isinstance(part.origin, Source))
        names = {part.name: _file_names(part, taken) for part in ordered}
        campaigns = [_write_part(draft, part, names[part.name]) for part in parts]
        tables = {kind.name: _write_parquet(draft, kind, parts) for kind in BUILT_IN.values()}
        _write_lines(draft / CARD, [dataset_card(parts, campaigns, tables)])
        manifest = write_manifest(draft, campaigns)
        check_replaceable(folder)
    return manifest


def _file_names(part: Part, taken: set[str]) -> dict[str, str]:
    """A name for each form of the part. Those already taken go in a folder of their own."""
    prefix = f"{part.kind.jrte_prefix}."
    stem = part.name.removeprefix(prefix) if part.name != part.kind.jrte_prefix else ""
    names = {"tsv": f"{prefix}{stem}.tsv".replace("..", "."), "jsonl": f"{part.name}.jsonl"}
    if isinstance(part.origin, Source):
        file, layout = part.origin.file.removesuffix(".gz"), part.origin.layout
        suffix = PurePosixPath(file).suffix.lower()
        if layout == "jrte" and suffix in (".tsv", ".txt"):
            names = {"tsv": file, "jsonl": names["jsonl"]}
        elif layout == "jsonl" and suffix in (".jsonl", ".ndjson"):
            names = {"jsonl": file, "tsv": names["tsv"]}
        elif layout == "table" and suffix in _DELIMITERS:
            names = {"table": file} | names
    for form, name in names.items():
        if name.casefold() in taken:
            names[form] = f"campaigns/{part.name}/{name}"
        taken.add(name.casefold())
    if part.judgments:
        names["judgments"] = f"judgments/{part.name}.jsonl"
    return names


def _write_part(folder: Path, part: Part, names: dict[str, str]) -> dict[str, Any]:
    rows = map(record_to_dict, part.records)
    _write_lines(folder / names["jsonl"], (_encode(row) + "\n" for row in rows))
    as_given = isinstance(part.origin, Source) and part.origin.layout == "jrte"
    lines = _jrte_lines(part.kind, part.records, as_given)
    _write_lines(folder / names["tsv"], lines)
    if "table" in names:
        _write_table(folder / names["table"], list(map(record_to_dict, part.records)))
    if "judgments" in names:
        _write_lines(folder / names["judgments"], _judgment_lines(part.judgments))
    repeats = len(part.records) - len(lines)
    return part.counts() | {"repeats_left_out_of_tsv": repeats, "files": names}


def _judgment_lines(judgments: Iterable[Judgment]) -> Iterator[str]:
    # The same few values recur throughout, and encoding them is most of the cost.
    encode = cache(_encode)
    for item, worker, answer, tokens in judgments:
        yield (
            f'{{"item": {encode(item)}, "worker": {encode(worker)}, '
            f'"answer": {encode(answer)}, "tokens": {encode(tokens)}}}\n'
        )


def _jrte_lines(kind: TaskKind, records: Sequence[Record], as_given: bool) -> list[str]:
    """JRTE's ids begin with the task's prefix, and its files hold no id or text twice."""
    if as_given:
        return [jrte_line(kind, record) for record in records]
    ids, lines = {record.id for record in records}, {}
    for record in records:
        if record.sentences not in lines:
            prefix = "" if record.id.startswith(kind.jrte_prefix or "") else f"{kind.jrte_prefix}-"
            if prefix and prefix + record.id in ids:
                prefix += f"{content_id(*record.sentences)}-"
            lines[record.sentences] = prefix + jrte_line(kind, record)
    return list(lines.values())


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(lines)


def _write_table(path: Path, rows: Sequence[dict[str, Any]]) -> None:
    header = list(dict.fromkeys(name for row in rows for name in row))
    cells = ([as_text(row.get(name)) for name in header] for row in rows)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        write_spreadsheet(file, header, cells, _DELIMITERS[path.suffix.lower()])


def _write_parquet(folder: Path, kind: TaskKind, parts: Sequence[Part]) -> dict[str, str]:
    """Write a file for each of the task's splits that has rows, and return their names."""
    by_split: defaultdict[str | None, list[tuple[Part, Record]]] = defaultdict(list)
    for part in parts:
        if part.kind == kind:
            for record in part.records:
                by_split[record.split].append((part, record))
    names = {split: f"data/{kind.name}/{split}.parquet" for split in SPLITS if split in by_split}
    for split, name in names.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(_arrow_table(kind, by_split[split]), folder / name)
    return names


def _arrow_table(kind: TaskKind, rows: Sequence[tuple[Part, Record]]) -> pa.Table:
    text, numbers = pa.string(), pa.list_(pa.int32())
    if kind.paired:
        types = {"id": text, "premise": text, "hypothesis": text, "tokens": pa.list_(text)}
        types |= {"label": text, "rationale": numbers, "token_votes": numbers}
    else:
        types = {"id": text, "text": text, "label": text}
    columns = {
        name: pa.array([getattr(record, name) for _, record in rows], column_type)
        for name, column_type in (types | {"split": text, "settled_by": text}).items()
    }
    zeros = dict.fromkeys(kind.answers, 0)
    columns["votes"] = pa.array(
        [{**zeros, **record.votes} if record.votes else None for _, record in rows],
        pa.struct([(answer, pa.int32()) for answer in kind.answers]),
    )
    columns["campaign"] = pa.array([part.name for part, _ in rows], text)
    if any(part.simulated for part, _ in rows):
        columns[SIMULATED] = pa.array([part.simulated for part, _ in rows])
    return pa.table(columns)
