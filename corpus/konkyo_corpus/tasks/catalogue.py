"""The kinds that a project has: the built-in ones in its domain's words, and its own."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, Field, model_validator

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import SETTINGS_FILE, Project, Settings
from konkyo_corpus.tasks.definition import Definition, Name, Wording
from konkyo_corpus.tasks.kind import TaskKind
from konkyo_corpus.text import fold_name

_LODGING = Wording(ja="宿", en="lodging")
_SUBJECT = "{subject}"


class Domain(Settings):
    """What the reviews are about."""

    section = "domain"

    subject: Wording = _LODGING

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not self.subject:
            raise ValueError('the subject is empty. Write one, as in subject = "飲食店"')
        return self

    @property
    def is_lodging(self) -> bool:
        """Whether the paper's examples fit, as they do until another subject is named."""
        return self.subject == _LODGING


class _Tasks(Settings):
    section = "tasks"
    model_config = ConfigDict(extra="allow", frozen=True)
    __pydantic_extra__: dict[Name, Definition] = Field(init=False)

    @model_validator(mode="before")
    @classmethod
    def _over_the_built_in(cls, tables: dict[str, Any]) -> dict[str, Any]:
        """A table named after a built-in kind need hold only what it rewords."""
        return {
            name: _read("built_in").get(name, {}) | table if isinstance(table, dict) else table
            for name, table in tables.items()
        }


@cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


def _about(value: Any, subject: Wording, key: str = "") -> Any:
    """A stored definition with the subject filled in, in each text's own language."""
    if isinstance(value, dict):
        return {inner: _about(part, subject, inner) for inner, part in value.items()}
    if isinstance(value, list):
        return [_about(part, subject) for part in value]
    return value.replace(_SUBJECT, subject[key]) if isinstance(value, str) else value


def _kinds(domain: Domain, own: Mapping[str, Definition]) -> dict[str, TaskKind]:
    lodging = _read("lodging") if domain.is_lodging else {}
    kinds = {}
    for name in _read("built_in") | dict(own):
        standard = _read("built_in").get(name, {})
        given = own[name].model_dump(mode="json", exclude_unset=True) if name in own else standard
        kept = {k: text for k, text in lodging.get(name, {}).items() if given[k] == standard[k]}
        kinds[name] = TaskKind.of(name, _about(given | kept, domain.subject))
    return kinds


BUILT_IN = _kinds(Domain(), {})


def project_kinds(project: Project) -> dict[str, TaskKind]:
    """Every kind that a new campaign or model of this project may have, by name."""
    kinds = _kinds(project.settings(Domain), project.settings(_Tasks).__pydantic_extra__)
    for name, kind in kinds.items():
        twin = next(other for other in kinds if fold_name(other) == fold_name(name))
        if twin != name:
            raise KonkyoError(f"{SETTINGS_FILE}: [tasks.{name}] is too like {twin}. Rename it.")
        if BUILT_IN.get(name, kind) != kind:
            raise KonkyoError(
                f"{SETTINGS_FILE}: {name} is built in, so [tasks.{name}] may change its wording "
                "but not its input or labels. Give your own kind another name."
            )
    return kinds


def task_kind(name: str, project: Project | None = None) -> TaskKind:
    """Look a kind up by the name that a user typed: the project's, or else a built-in one."""
    kinds = project_kinds(project) if project else BUILT_IN
    for known, kind in kinds.items():
        if fold_name(known) == fold_name(name):
            return kind
    raise KonkyoError(
        f"There is no task {name!r}. Use one of {', '.join(kinds)}, "
        f"or define it under [tasks] in {SETTINGS_FILE}."
    )


def stored_kind(name: str, definition: Mapping[str, Any] | None) -> TaskKind:
    """The kind of a campaign, model or release. Those from before 0.3.0 store only its name."""
    return TaskKind.of(name, definition) if definition else task_kind(name)
