"""What released versions stored. Never make these archives again: they are the promise.

`models-VERSION` has tiny models trained on the bundled examples, and what that version's `predict`
printed for some others. `project-0.2.0` has a database, pairs, a release and an argument parser,
beside what that version printed of them. Its workers are scripted.
"""

import tarfile
from pathlib import Path

import pytest

from tests.server import conftest

database, postgres = conftest.database, conftest.postgres


@pytest.fixture
def unpack(project):
    def into_project(name):
        with tarfile.open(Path(__file__).with_name(f"{name}.tar.xz")) as archive:
            for member in filter(tarfile.TarInfo.isfile, archive):
                (project.root / member.name).parent.mkdir(parents=True, exist_ok=True)
                (project.root / member.name).write_bytes(archive.extractfile(member).read())
        return project.root

    return into_project
