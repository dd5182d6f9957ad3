"""A project: a folder, the places in it, and its optional `konkyo.toml`."""

import os
import tomllib
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from konkyo_corpus.errors import KonkyoError

SETTINGS_FILE = "konkyo.toml"
SECTIONS = (
    "domain",
    "tasks",
    "suggest",
    "release",
    "filter",
    "pair",
    "train",
    "pretrain",
    "campaign",
    "serve",
    "organize",
    "argument",
)


class Settings(BaseModel):
    """One section of `konkyo.toml`. A subclass names its section and gives the defaults."""

    model_config = ConfigDict(extra="forbid", frozen=True)
    section: ClassVar[str]


S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Project:
    """A folder that holds one corpus's work. An empty folder is a valid project."""

    root: Path

    def __init__(self, root: str | os.PathLike[str] = ".") -> None:
        object.__setattr__(self, "root", Path(root).resolve())

    @property
    def work(self) -> Path:
        return self.root / "work"

    @property
    def models(self) -> Path:
        return self.root / "models"

    @property
    def pairs(self) -> Path:
        return self.root / "pairs"

    @property
    def knowledge(self) -> Path:
        return self.root / "knowledge"

    @property
    def datasets(self) -> Path:
        return self.root / "datasets"

    @property
    def database(self) -> Path:
        return self.root / "konkyo.db"

    def settings(self, kind: type[S], **options: Any) -> S:
        """Read a section. `options` outrank the file, except those that are None."""
        given = {key: value for key, value in options.items() if value is not None}
        try:
            return kind.model_validate(self._sections().get(kind.section, {}) | given)
        except ValidationError as error:
            fault = error.errors()[0]
            key = ".".join(map(str, fault["loc"]))
            by_option = bool(fault["loc"]) and fault["loc"][0] in given
            place = "Option" if by_option else f"{SETTINGS_FILE}, [{kind.section}]"
            if fault["type"] == "extra_forbidden":
                known = get_close_matches(key, kind.model_fields, 1) or kind.model_fields
                advice = f"is not a setting. Use {', '.join(known)}."
                advice = advice if len(fault["loc"]) == 1 else "is not a setting."
                raise KonkyoError(f"{place} {key} {advice}") from None
            shown = "" if isinstance(fault["input"], dict) else f" = {fault['input']!r}"
            value = f" {key}{shown}" if key else ""
            reason = fault["msg"].removeprefix("Value error, ").rstrip(".")
            raise KonkyoError(f"{place}{value}: {reason}.") from None

    def _sections(self) -> dict[str, dict[str, Any]]:
        path = self.root / SETTINGS_FILE
        if not path.exists():
            return {}
        try:
            sections = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError:
            raise KonkyoError(f"{path} is not UTF-8, as TOML must be. Save it as UTF-8.") from None
        except tomllib.TOMLDecodeError as error:
            raise KonkyoError(f"{path} is not valid TOML: {error}.") from None
        for name, section in sections.items():
            if name not in SECTIONS or not isinstance(section, dict):
                known = ", ".join(f"[{section}]" for section in SECTIONS)
                raise KonkyoError(f"{path}: {name} is not a section. Put settings under {known}.")
        return sections


def user_cache() -> Path:
    """Where what is the same for every project is kept, such as the starter models."""
    if chosen := os.environ.get("KONKYO_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "konkyo"
