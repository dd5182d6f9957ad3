"""Gives a campaign's items to a source of suggestions."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_corpus.records import Record
from konkyo_corpus.records.options import AS_WRITTEN, ReadOptions
from konkyo_corpus.suggestion_files import FileSource
from konkyo_corpus.suggestions import Source, Suggestion
from konkyo_corpus.tasks import TaskKind
from konkyo_pipeline.progress import progress
from konkyo_server.db import existing, reading
from konkyo_server.services.adjudication.refitting import refit_budget
from konkyo_server.services.campaigns.store import find_campaign
from konkyo_server.services.suggestions import Suggested, collect_suggestions, is_open_to_models

_BATCH = 500
"""How many of a model's suggestions a killed run can lose."""


class ModelSource:
    """The model in `folder`, else the project's own for this kind, else the ready one."""

    def __init__(self, project: Project, kind: TaskKind, folder: Path | None = None) -> None:
        from konkyo_pipeline.models.load import load_model

        self._model = load_model(project, kind, folder)
        self.name, self.fingerprint = self._model.description, self._model.fingerprint

    def suggest(self, records: Sequence[Record]) -> Iterator[dict[str, Suggestion]]:
        with progress("Suggesting", len(records)) as advance:
            for start in range(0, len(records), _BATCH):
                batch = records[start : start + _BATCH]
                yield {
                    record.id: Suggestion(found.label, found.probabilities, found.rationale)
                    for record, found in zip(batch, self._model.predict(batch), strict=True)
                }
                advance(len(batch))


def suggest(
    project: Project,
    campaign: str,
    *,
    model: str | os.PathLike[str] | None = None,
    file: str | os.PathLike[str] | None = None,
    name: str | None = None,
    read_options: ReadOptions = AS_WRITTEN,
    endpoint: str | None = None,
    llm: str | None = None,
    parallel: int = 1,
    source: Source | None = None,
) -> Suggested:
    """Store a model's opinion of each item of a campaign. A second run does only what is left.

    The opinions come from the `model` in a folder, from a `file` whose model is called `name`,
    from the `llm` at an OpenAI-compatible `endpoint` (`parallel` calls at a time), or from a
    `source` of your own. With none, the project's model gives them, else the ready one.
    """
    if sum(given is not None for given in (model, file, endpoint, source)) > 1:
        raise KonkyoError("Give one source of suggestions at a time.")
    if (endpoint is None) != (llm is None):
        raise KonkyoError("A language model needs both --endpoint URL and --llm NAME.")
    if file is None and (name is not None or read_options != AS_WRITTEN):
        raise KonkyoError("--name, --map, --label and --encoding go only with --file.")
    with existing(project) as engine:
        with reading(engine) as connection:
            found = find_campaign(connection, campaign)
        if file is not None:
            source = FileSource(Path(file), found.kind, name, read_options)
        elif endpoint is not None and llm is not None:
            from konkyo_pipeline.llm.endpoint import EndpointSource

            may_send = partial(is_open_to_models, engine, found.id)
            source = EndpointSource(found.kind, endpoint, llm, parallel, may_send)
        elif source is None:
            source = ModelSource(project, found.kind, Path(model) if model else None)
        done = collect_suggestions(engine, found.id, source)
        refit_budget(project, engine, found)
    if file is not None and done.missing and not (done.new or done.earlier):
        raise KonkyoError(f"No row of {file} labels an item of {found.name}. Check its ids.")
    return done
