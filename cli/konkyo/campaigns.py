"""Where the pipeline's sentences become a campaign's items."""

import heapq

from konkyo_corpus.project import Project
from konkyo_corpus.records import MAX_SENTENCE_LENGTH, Record, content_id
from konkyo_pipeline.filters.results import sentences


def stage_items(project: Project, stage: str, sample: int | None = None) -> list[Record]:
    """The sentences that a filter stage kept, or a fixed random `sample` of them.

    A larger sample holds the smaller one, so a campaign can be grown by adding it.
    """
    texts = (
        text
        for batch in sentences(project, stage)
        for text in batch["text"].to_pylist()
        if len(text) <= MAX_SENTENCE_LENGTH
    )
    chosen = heapq.nsmallest(sample, texts, key=content_id) if sample else texts
    return [Record(content_id(text), text=text) for text in chosen]
