"""`manifest.json`: a release in figures, with the checksum of each of its files."""

import json
from pathlib import Path
from typing import Any, TypedDict, cast

from konkyo_corpus.digests import checksum
from konkyo_corpus.errors import KonkyoError

MANIFEST = "manifest.json"
_FORMAT = 1


class PartCounts(TypedDict):
    """What a campaign gives to a release."""

    name: str
    task: str
    simulated: bool
    licence: str | None
    text_source: str | None
    text_terms: str | None
    rows: int
    splits: dict[str, int]
    settled_by: dict[str, int]
    left_out: dict[str, int]
    exclusions: dict[str, int]
    judgments: int
    suggestions: dict[str, int]
    """How many there are from each model."""
    one_device: int
    label_alpha: float | None
    token_alpha: float | None


class CampaignEntry(PartCounts):
    repeats_left_out_of_tsv: int
    files: dict[str, str]
    """The path of each form in which the campaign is written."""
    definition: dict[str, Any]


class FileEntry(TypedDict):
    sha256: str
    bytes: int


class Manifest(TypedDict):
    konkyo_release: int
    campaigns: list[CampaignEntry]
    files: dict[str, FileEntry]


def file_entry(path: Path) -> FileEntry:
    return {"sha256": checksum(path), "bytes": path.stat().st_size}


def write_manifest(folder: Path, campaigns: list[CampaignEntry]) -> Manifest:
    """List every file now in `folder` with its checksum, and return the manifest."""
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    files = {name: file_entry(paths[name]) for name in sorted(paths) if paths[name].is_file()}
    manifest = Manifest(konkyo_release=_FORMAT, campaigns=campaigns, files=files)
    text = json.dumps(manifest, ensure_ascii=False, indent=2) + "\n"
    (folder / MANIFEST).write_text(text, encoding="utf-8", newline="\n")
    return manifest


def read_manifest(folder: Path) -> Manifest | None:
    """The manifest, or None unless konkyo wrote one here. 0.2.0's entries have fewer keys."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["konkyo_release"] <= _FORMAT:
            shaped = {"files": dict(manifest["files"]), "campaigns": list(manifest["campaigns"])}
            return cast(Manifest, manifest | shaped)
    except (FileNotFoundError, IsADirectoryError, ValueError, KeyError, TypeError):
        return None
    raise KonkyoError(f"The release in {folder} is from a newer konkyo. Upgrade konkyo.")
