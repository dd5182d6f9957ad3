"""A release on disk: whose files it holds, and reading it back."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.records import Record
from konkyo_corpus.records.fields import make_record
from konkyo_corpus.records.rows import RECORD_FIELDS
from konkyo_corpus.release.manifest import MANIFEST, CampaignEntry, file_entry, read_manifest
from konkyo_corpus.tasks import stored_kind


def check_replaceable(folder: Path) -> None:
    """Refuse unless `folder` is new, empty, or an earlier release exactly as it was written."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise KonkyoError(f"{folder} is a file. Name a folder for the release.")
    manifest = read_manifest(folder)
    written = manifest["files"] if manifest else {}
    folders = {parent.as_posix() for name in written for parent in Path(name).parents}
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if path.is_symlink():
            ours = False
        elif path.is_dir():
            ours = name in folders
        elif name in written:
            ours = file_entry(path) == written[name]
        else:
            ours = name == MANIFEST and manifest is not None
        if not ours:
            how = "has changed since konkyo wrote it" if name in written else "is not konkyo's"
            raise KonkyoError(f"{path} {how}. Move it, or export to another folder.")


def read_release(folder: str | os.PathLike[str]) -> dict[str, list[Record]]:
    """The records of each campaign in a release, checked against the manifest's checksums."""
    folder = Path(folder)
    if not (manifest := read_manifest(folder)):
        raise KonkyoError(f"{folder} is not a release. Make one with `konkyo export`.")
    campaigns = {}
    for campaign in manifest["campaigns"]:
        name = campaign["files"]["jsonl"]
        if file_entry(folder / name) != manifest["files"][name]:
            raise KonkyoError(f"{folder / name} does not match its checksum. Get a fresh copy.")
        campaigns[campaign["name"]] = list(_records(folder / name, campaign))
    return campaigns


def _records(path: Path, campaign: CampaignEntry) -> Iterator[Record]:
    """The rows exactly as they were written, with nothing inferred from their other columns."""
    kind = stored_kind(campaign["task"], campaign.get("definition"))
    with path.open("rb") as file:
        for line in file:
            extra = json.loads(line)
            known = {name: extra.pop(name) for name in RECORD_FIELDS if name in extra}
            yield make_record(kind, known, extra, list)


def released_rows(folder: Path) -> dict[str, list[Record]]:
    """The records that a folder which `check_replaceable` has passed still holds, if any."""
    manifest = read_manifest(folder)
    return {
        campaign["name"]: list(_records(path, campaign))
        for campaign in (manifest["campaigns"] if manifest else ())
        if (path := folder / campaign["files"]["jsonl"]).is_file()
    }
