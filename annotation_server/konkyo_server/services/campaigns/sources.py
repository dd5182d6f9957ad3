"""Reads the items and the checks that a user names, and finds the task kind that they are for."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.tokens import project_tokeniser
from konkyo_corpus.project import SETTINGS_FILE, Project
from konkyo_corpus.records import Record
from konkyo_corpus.records.fields import Tokenise
from konkyo_corpus.records.files import RecordFile, read_records
from konkyo_corpus.records.options import AS_WRITTEN, ReadOptions
from konkyo_corpus.tasks import TaskKind, project_kinds
from konkyo_server.db import has_database, opened, reading
from konkyo_server.services.campaigns.briefing import with_cut_examples
from konkyo_server.services.campaigns.check_sources import (
    Notify,
    campaign_checks,
    file_checks,
    recut,
)
from konkyo_server.services.campaigns.store import Campaign, find_campaign
from konkyo_server.services.errors import NotFound

File = str | os.PathLike[str]


@dataclass
class Reader:
    project: Project
    options: ReadOptions = AS_WRITTEN
    two_files: bool = False
    """With two files, `options` may describe either one or both."""

    @cached_property
    def tokenise(self) -> Tokenise:
        return cache(project_tokeniser(self.project))

    def items(
        self, source: File | Iterable[Record], kind: TaskKind | None
    ) -> tuple[TaskKind, Iterable[Record]]:
        """The items in a file, with no labels, or the given records. They may lack tokens."""
        if isinstance(source, str | os.PathLike):
            file = self._read(source, kind, ignore_labels=True).distinct()
            return file.kind, file.records
        if not kind:
            raise KonkyoError("Say what to ask about these items.", shell="Give --task KIND.")
        return kind, _of_kind(source, kind)

    def checks(
        self, source: File | Campaign, kind: TaskKind | None, notify: Notify, *, cut_anew: bool
    ) -> tuple[TaskKind, list[Record]]:
        """The checks in a file, or else those of the campaign with that name."""
        if isinstance(source, Campaign) or not Path(source).exists() or Path(source).is_dir():
            kind, checks = self._of_campaign(source, kind)
        else:
            file = self._read(source, kind, ignore_labels=False)
            kind, checks = file.kind, file_checks(file, self.tokenise, notify)
        return kind, [recut(check, self.tokenise) for check in checks] if cut_anew else checks

    def worded(self, kind: TaskKind) -> TaskKind:
        """The kind in the project's words of today, if it still has it, with checked examples."""
        current = project_kinds(self.project).get(kind.name)
        try:
            return with_cut_examples(
                current if current and current == kind else kind, self.tokenise
            )
        except KonkyoError as error:
            place = f"{SETTINGS_FILE}, [tasks.{kind.name}]"
            raise KonkyoError("{field}: {problem}", field=place, problem=error) from None

    def _read(self, path: File, kind: TaskKind | None, *, ignore_labels: bool) -> RecordFile:
        def read(options: ReadOptions) -> RecordFile:
            kinds = project_kinds(self.project).values()
            return read_records(
                path, kind, self.tokenise, options=options, ignore_labels=ignore_labels, kinds=kinds
            )

        try:
            return read(self.options)
        except KonkyoError as fault:
            if not (self.two_files and (self.options.columns or self.options.encoding)):
                raise
            self.two_files = False
            try:
                return read(ReadOptions(labels=self.options.labels))
            except KonkyoError:
                raise fault from None

    def _of_campaign(
        self, source: File | Campaign, kind: TaskKind | None
    ) -> tuple[TaskKind, list[Record]]:
        name = source.name if isinstance(source, Campaign) else os.fspath(source)
        missing = NotFound("{name} is neither a file of checks nor a campaign.", name=name)
        if not has_database(self.project):
            raise missing
        with opened(self.project) as engine, reading(engine) as connection:
            try:
                campaign = find_campaign(connection, name)
            except NotFound:
                raise missing from None
            if kind and kind != campaign.kind:
                raise KonkyoError(
                    "{name} asks another question than {task}, so its checks do not fit.",
                    name=campaign.name,
                    task=kind.name,
                )
            return campaign.kind, campaign_checks(connection, campaign)


def _of_kind(records: Iterable[Record], kind: TaskKind) -> Iterator[Record]:
    for record in records:
        if record.text and kind.paired:
            raise KonkyoError("The {task} task needs pairs, not single sentences.", task=kind.name)
        if not (record.text or kind.paired):
            raise KonkyoError("The {task} task needs single sentences, not pairs.", task=kind.name)
        yield record
