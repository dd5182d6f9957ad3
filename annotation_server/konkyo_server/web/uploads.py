"""Gives an uploaded file a place on disk, for the readers, which take paths."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import UploadFile

from konkyo_server.services.campaigns.store import name_from

_NAME_KEPT = 40
"""The end of the name is kept, since it tells the format."""


@contextmanager
def saved(upload: UploadFile) -> Iterator[Path]:
    """The upload in a temporary folder, under as much of its name as is safe."""
    with TemporaryDirectory() as folder:
        path = Path(folder, name_from((upload.filename or "")[-_NAME_KEPT:]) or "upload")
        with path.open("wb") as file:
            shutil.copyfileobj(upload.file, file)
        yield path
