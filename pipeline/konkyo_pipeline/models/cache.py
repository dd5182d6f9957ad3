"""Models that are the same for every project, made once for each user."""

import logging
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from konkyo_corpus.atomic import atomic_folder
from konkyo_corpus.digests import digest
from konkyo_corpus.project import user_cache
from konkyo_pipeline.models.card import FORMAT

logger = logging.getLogger(__name__)


def cache_folder(name: str, key: object) -> Path:
    return user_cache() / "models" / f"{name}-{digest([FORMAT, key])}"


def cached(name: str, key: object, notice: str, fill: Callable[[Path], object]) -> Path:
    """The cached folder for `key`. If there is none, one process fills it while others wait."""
    folder = cache_folder(name, key)
    if not folder.exists():
        logger.info("%s This is done once, and kept in %s.", notice, folder.parent)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                with atomic_folder(folder) as draft:
                    fill(draft)
    return folder
