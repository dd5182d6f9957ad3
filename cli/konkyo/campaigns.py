"""Where the pipeline's sentences and models meet the campaigns."""

import logging
from collections.abc import Iterator

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_corpus.records import MAX_SENTENCE_LENGTH, Record, content_id
from konkyo_server.db import existing
from konkyo_server.services.campaigns.drafts import unasked_pool
from konkyo_server.services.campaigns.items import sample_of
from konkyo_server.services.campaigns.store import Campaign
from konkyo_server.services.suggestions import collect_suggestions

log = logging.getLogger(__name__)


def stage_items(project: Project, stage: str, sample: int | None = None) -> list[Record]:
    """The sentences that a filter stage kept, or a fixed random `sample` of them.

    A larger sample holds the smaller one, so a campaign can be grown by adding it.
    """
    return sample_of(stage_records(project, stage), sample)


def stage_records(project: Project, stage: str) -> Iterator[Record]:
    from konkyo_pipeline.filters.results import sentences

    for batch in sentences(project, stage):
        for text in batch["text"].to_pylist():
            if len(text) <= MAX_SENTENCE_LENGTH:
                yield Record(content_id(text), text=text)


def suggest_for_drafts(project: Project, campaign: Campaign) -> None:
    """Have a model read the items that checks are drafted from, since the server cannot.

    Without one the drafts come with no answer, so a model that cannot be had stops nothing.
    """
    try:
        from konkyo.steps.suggesting import ModelSource
        from konkyo_pipeline.models.load import has_model

        if not has_model(project, campaign.kind):
            return
        source = ModelSource(project, campaign.kind)
    except (KonkyoError, ModuleNotFoundError) as error:
        # An install for serving alone has no model libraries.
        log.warning("No model could be opened, so the drafts propose no answers: %s", error)
        return
    with existing(project) as engine:
        collect_suggestions(engine, campaign.id, source, unasked_pool(campaign))
