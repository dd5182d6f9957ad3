"""Public corpora, downloaded from their makers at a fixed commit and checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import httpx

from konkyo_corpus.atomic import atomic_file
from konkyo_corpus.digests import checksum
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_pipeline.progress import progress

MAX_FILE_BYTES = 50_000_000
_SECONDS_OF_SILENCE = 20


@dataclass(frozen=True)
class Dataset:
    credit: str
    licence: str
    address: str
    """The folder that holds its files."""
    checksums: Mapping[str, str]
    """The SHA-256 of each file."""


DATASETS = {
    "jrte": Dataset(
        credit="Japanese Realistic Textual Entailment Corpus (Hayashibe 2020), © Recruit, "
        "https://github.com/megagonlabs/jrte-corpus",
        licence="CC BY-NC-SA 4.0 (https://creativecommons.org/licenses/by-nc-sa/4.0/): "
        "non-commercial use only. Credit its makers, and share what you adapt from it "
        "under the same licence.",
        address="https://raw.githubusercontent.com/megagonlabs/jrte-corpus/"
        "fa164496fccfa393cd400cd86b96efeea62d69d2/data",
        checksums={
            "rhr.tsv": "425100b8e37a53c7d2b9743ba39c0896a6bdeb04086ab25c6c601074f4fea852",
            "pn.tsv": "7c3ab858d2b4e72563718d80bebc5fd75daf59c91993e712be45f2014c664c1f",
            "rte.nlp2020_base.tsv": (
                "bd658bcac0acc385da6447d23ceed422860ed4ef5227ffd2981f4529c30d08b8"
            ),
            "rte.nlp2020_append.tsv": (
                "c1e8d1df561f1f9d5e3a51755efd243d177b68d1507239980f6b4678ea9f3d71"
            ),
        },
    )
}


def find_dataset(name: str) -> Dataset:
    """Look a corpus up by the name that a user typed."""
    try:
        return DATASETS[name.lower()]
    except KeyError:
        raise KonkyoError(f"There is no dataset {name!r}. Use {', '.join(DATASETS)}.") from None


def get_dataset(
    project: Project, name: str, folder: Path | None = None, mirror: str | None = None
) -> list[Path]:
    """Download those files of a corpus that `folder` lacks, and return the paths of all.

    `folder` defaults to the project's `datasets/NAME`. `mirror` is the address of a folder with
    the same files. A file is saved only if its checksum is right, and none is overwritten.
    """
    dataset = find_dataset(name)
    folder = folder or project.datasets / name.lower()
    files = {folder / file: published for file, published in dataset.checksums.items()}
    for path, published in files.items():
        if path.exists() and checksum(path) != published:
            raise KonkyoError(
                f"{path} is there already, and differs from the published file. "
                "Move or delete it, and run again."
            )
    missing = [path for path in files if not path.exists()]
    with progress(f"Downloading {name}", len(missing)) as advance:
        for path in missing:
            address = f"{(mirror or dataset.address).rstrip('/')}/{path.name}"
            content = _download(address)
            with atomic_file(path) as draft:
                draft.write_bytes(content)
                if (found := checksum(draft)) != files[path]:
                    raise KonkyoError(
                        f"{address} has the SHA-256 checksum {found}, not {files[path]}, and was "
                        "not saved. Run again; if it recurs, check the mirror or the proxy."
                    )
            advance(1)
    return list(files)


def _download(address: str) -> bytes:
    def refuse(problem: str) -> KonkyoError:
        return KonkyoError(
            f"Could not download {address}: {problem.rstrip('.')}. "
            "Check the connection and run again, or give --mirror."
        )

    content = bytearray()
    try:
        with httpx.stream(
            "GET", address, follow_redirects=True, timeout=_SECONDS_OF_SILENCE
        ) as response:
            if not response.is_success:
                raise refuse(f"the server answered {response.status_code}")
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > MAX_FILE_BYTES:
                    raise refuse(f"it is longer than {MAX_FILE_BYTES:,} bytes")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise refuse(str(error) or type(error).__name__) from None
    return bytes(content)
