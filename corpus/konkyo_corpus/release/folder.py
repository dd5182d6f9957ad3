"""A release on disk: its manifest, whose files it is, and reading it back."""

import json
import os
from pathlib import Path
from typing import Any

from konkyo_corpus.digests import checksum
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.record_files import read_records
from konkyo_corpus.records import Record
from konkyo_corpus.tasks import BUILT_IN

MANIFEST = "manifest.json"
_FORMAT_KEY, _FORMAT = "konkyo_release", 1


def write_manifest(folder: Path, campaigns: list[dict[str, Any]]) -> dict[str, Any]:
    """List every file now in `folder` with its checksum, and return the manifest."""
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    files = {name: _describe(paths[name]) for name in sorted(paths) if paths[name].is_file()}
    manifest = {_FORMAT_KEY: _FORMAT, "campaigns": campaigns, "files": files}
    text = json.dumps(manifest, ensure_ascii=False, indent=2) + "\n"
    (folder / MANIFEST).write_text(text, encoding="utf-8", newline="\n")
    return manifest


def _describe(path: Path) -> dict[str, Any]:
    return {"sha256": checksum(path), "bytes": path.stat().st_size}


def _read_manifest(folder: Path) -> dict[str, Any] | None:
    """The manifest, or None unless konkyo wrote one here."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        newer = manifest[_FORMAT_KEY] > _FORMAT
        if not newer:
            return {"files": dict(manifest["files"]), "campaigns": list(manifest["campaigns"])}
    except (FileNotFoundError, IsADirectoryError, ValueError, KeyError, TypeError):
        return None
    raise KonkyoError(f"The release in {folder} is from a newer konkyo. Upgrade konkyo.")


def check_replaceable(folder: Path) -> None:
    """Refuse unless `folder` is new, empty, or an earlier release exactly as it was written."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise KonkyoError(f"{folder} is a file. Name a folder for the release.")
    manifest = _read_manifest(folder)
    written = manifest["files"] if manifest else {}
    folders = {parent.as_posix() for name in written for parent in Path(name).parents}
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if path.is_symlink():
            ours = False
        elif path.is_dir():
            ours = name in folders
        elif name in written:
            ours = _describe(path) == written[name]
        else:
            ours = name == MANIFEST and manifest is not None
        if not ours:
            how = "has changed since konkyo wrote it" if name in written else "is not konkyo's"
            raise KonkyoError(f"{path} {how}. Move it, or export to another folder.")


def read_release(folder: str | os.PathLike[str]) -> dict[str, list[Record]]:
    """The records of each campaign in a release, checked against the manifest's checksums."""
    folder = Path(folder)
    if not (manifest := _read_manifest(folder)):
        raise KonkyoError(f"{folder} is not a release. Make one with `konkyo export`.")
    campaigns = {}
    for campaign in manifest["campaigns"]:
        name = campaign["files"]["jsonl"]
        if _describe(folder / name) != manifest["files"][name]:
            raise KonkyoError(f"{folder / name} does not match its checksum. Get a fresh copy.")
        kind = BUILT_IN[campaign["task"]]
        records = read_records(folder / name, kind).records if campaign["rows"] else []
        campaigns[campaign["name"]] = records
    return campaigns
