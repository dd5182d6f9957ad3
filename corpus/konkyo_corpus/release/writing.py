"""Writes a release. Nothing in it depends on the time, the place or the machine."""

import json
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from konkyo_corpus.atomic import atomic_folder
from konkyo_corpus.records import Record, content_id
from konkyo_corpus.records.files import record_to_dict
from konkyo_corpus.records.jrte import jrte_line
from konkyo_corpus.release.card import CARD, dataset_card
from konkyo_corpus.release.folder import check_replaceable
from konkyo_corpus.release.manifest import MANIFEST, CampaignEntry, Manifest, write_manifest
from konkyo_corpus.release.parquet import write_parquet
from konkyo_corpus.release.parts import ImportedFile, Judgment, Part, by_task
from konkyo_corpus.spreadsheet import write_spreadsheet
from konkyo_corpus.tables.table import as_text
from konkyo_corpus.tasks import TaskKind

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_READABLE_BY_ALL = 0o644 << 16
_encode = json.JSONEncoder(ensure_ascii=False).encode


def write_release(folder: Path, parts: Sequence[Part]) -> Manifest:
    """Make `folder` a release of `parts`, whole or not at all, and return its manifest."""
    with atomic_folder(folder) as draft:
        taken = {CARD.casefold(), MANIFEST}
        # Imported files choose first, since they have a right to their names.
        ordered = sorted(parts, key=lambda part: not part.imported)
        names = {part.name: _file_names(part, taken) for part in ordered}
        campaigns = [_write_part(draft, part, names[part.name]) for part in parts]
        tables = {task: write_parquet(draft, task, own) for task, own in by_task(parts).items()}
        _write_lines(draft / CARD, [dataset_card(parts, campaigns, tables)])
        manifest = write_manifest(draft, campaigns)
        check_replaceable(folder)
    return manifest


def zip_release(folder: Path, manifest: Manifest) -> Path:
    """Pack a release into a zip file beside its folder."""
    path = folder.with_suffix(".zip")
    with zipfile.ZipFile(path, "w") as archive:
        for name in (*manifest["files"], MANIFEST):
            # An entry made by hand has a fixed date, so the same data gives the same bytes.
            entry = zipfile.ZipInfo(f"{folder.name}/{name}")
            entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, _READABLE_BY_ALL
            entry.file_size = (folder / name).stat().st_size
            with (folder / name).open("rb") as source, archive.open(entry, "w") as target:
                shutil.copyfileobj(source, target)
    return path


def _file_names(part: Part, taken: set[str]) -> dict[str, str]:
    """A name for each form of the part. Those already taken go in a folder of their own."""
    names = {}
    if prefix := part.kind.jrte_prefix:
        stem = "" if part.name == prefix else f"{part.name.removeprefix(f'{prefix}.')}."
        names["tsv"] = f"{prefix}.{stem}tsv"
    names["jsonl"] = f"{part.name}.jsonl"
    if isinstance(part.origin, ImportedFile):
        file, layout = part.origin.name.removesuffix(".gz"), part.origin.layout
        suffix = PurePosixPath(file).suffix.lower()
        if layout == "jrte" and prefix and suffix in (".tsv", ".txt"):
            names["tsv"] = file
        elif layout == "jsonl" and suffix in (".jsonl", ".ndjson"):
            names["jsonl"] = file
        elif layout == "table" and suffix in _DELIMITERS:
            names = {"table": file} | names
    for form, name in names.items():
        if name.casefold() in taken:
            names[form] = f"campaigns/{part.name}/{name}"
        taken.add(name.casefold())
    for form, rows in (("judgments", part.judgments), ("suggestions", part.suggestions)):
        if rows:
            names[form] = f"{form}/{part.name}.jsonl"
    return names


def _write_part(folder: Path, part: Part, names: dict[str, str]) -> CampaignEntry:
    _write_json_lines(folder / names["jsonl"], map(record_to_dict, part.records))
    repeats = 0
    if "tsv" in names:
        as_given = isinstance(part.origin, ImportedFile) and part.origin.layout == "jrte"
        lines = _jrte_lines(part.kind, part.records, as_given)
        _write_lines(folder / names["tsv"], lines)
        repeats = len(part.records) - len(lines)
    if "table" in names:
        _write_table(folder / names["table"], list(map(record_to_dict, part.records)))
    if "judgments" in names:
        _write_lines(folder / names["judgments"], _judgment_lines(part.judgments))
    if "suggestions" in names:
        rows = (
            {"item": item, "model": model} | asdict(said) for item, model, said in part.suggestions
        )
        _write_json_lines(folder / names["suggestions"], rows)
    return {
        **part.counts(),
        "repeats_left_out_of_tsv": repeats,
        "files": names,
        "definition": part.kind.stored(),
    }


def _write_json_lines(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    _write_lines(path, (_encode(row) + "\n" for row in rows))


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
