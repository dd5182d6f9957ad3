"""`konkyo organize`, from the filters' results to the files in `knowledge/`."""

import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from filelock import FileLock

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.japanese.tokens import project_tokeniser
from konkyo_corpus.project import Project
from konkyo_corpus.record_files import write_jsonl
from konkyo_corpus.records import Record
from konkyo_pipeline.filters.results import group_counts, group_sizes
from konkyo_pipeline.knowledge import tables
from konkyo_pipeline.knowledge.groups import group_statements
from konkyo_pipeline.knowledge.judge import Judge, Pair
from konkyo_pipeline.knowledge.pool import Pool, project_pool
from konkyo_pipeline.knowledge.report import Report, write_report
from konkyo_pipeline.knowledge.retrieval import Retriever
from konkyo_pipeline.knowledge.search import Node, Search
from konkyo_pipeline.knowledge.settings import DEFAULT_TOP, OrganizeSettings
from konkyo_pipeline.knowledge.statements import distinct, own_statements, pick_statements
from konkyo_pipeline.knowledge.tree import Hierarchy
from konkyo_pipeline.knowledge.vetoes import Vetoed
from konkyo_pipeline.models.load import Entailment, load_entailment, load_filters
from konkyo_pipeline.pairing.scores import cached_scores
from konkyo_pipeline.pairing.screens import project_screens
from konkyo_pipeline.pairing.vectors import sentence_vectors
from konkyo_pipeline.progress import progress

logger = logging.getLogger(__name__)

_PAIRS_AT_ONCE = 2_048


@dataclass(frozen=True)
class Knowledge:
    """What a run found. The files beside `report` hold the rest."""

    report: Path
    statements: list[dict[str, Any]]
    """The rows of statements.jsonl, the most often supported first."""
    sentences: int
    """How many distinct sentences were searched."""
    tried: int
    links: int
    groups: int
    uncertain: int
    threshold: float

    def as_dict(self) -> dict[str, Any]:
        """The result in the types that JSON has."""
        return asdict(self) | {"report": str(self.report)}


def organize(
    project: Project,
    statements: Iterable[str] = (),
    labels: Iterable[Record] = (),
    taken_pairs: Collection[Pair] = (),
    model: Entailment | None = None,
    **options: Any,
) -> Knowledge:
    """Gather the filtered sentences under statements, and write the report and its data.

    `statements` are the user's own. `labels` are labelled pairs, which outrank the model; of
    several for one pair, the last counts. `taken_pairs` are not proposed for labelling again.
    `model` defaults to the project's, and `options` are the `[organize]` settings.
    """
    settings = project.settings(OrganizeSettings, **options)
    own = own_statements(statements)
    model = model or load_entailment(project)
    pool = project_pool(project, settings)
    screens = project_screens(project)
    picked = (
        pick_statements(pool, settings.top or DEFAULT_TOP, screens)
        if settings.top or not own
        else []
    )
    if not own and not picked:
        raise KonkyoError(
            f"No simple statement recurs in the {len(pool.texts):,} sentences. Add reviews, run "
            "`konkyo filter` with --min-frequency 1, or give your own with --statement."
        )
    threshold = settings.threshold or model.link_threshold
    retriever = Retriever(pool, sentence_vectors(project, pool.texts))
    with progress("Scoring pairs") as advance:

        def score(pairs: Sequence[Pair]) -> Iterator[float]:
            for start in range(0, len(pairs), _PAIRS_AT_ONCE):
                scores = cached_scores(project, model, pairs[start : start + _PAIRS_AT_ONCE])
                advance(len(scores))
                yield from scores.tolist()

        judge = Judge(Vetoed(score, pool, load_filters(project)), threshold, labels)
        counts = grow_tree(own, picked, pool, retriever, judge, settings)

    nodes = list(counts)
    if unfinished := sum(not node.complete for node in nodes):
        logger.warning(
            "The budget of pairs ran out before the search for %s statements did, so their counts "
            "are marked as lower bounds. --effort %g goes on from here.",
            f"{unfinished:,}",
            2 * settings.effort,
        )
    links = tables.link_table(nodes, pool)
    mentions = group_counts(project, links["sentence"].unique().to_pylist())
    sizes = group_sizes(project)
    findings = Report(
        tables.statement_table(counts, own),
        links,
        group_statements(links, mentions, sizes),
        mentions,
        sizes,
        settings.negative,
        model.card.starter,
        threshold,
    )
    doubts = tables.uncertain_pairs(
        nodes, pool, threshold, taken_pairs, screens, project_tokeniser(project)
    )
    uncertain = list(islice(doubts, settings.uncertain))
    folder = project.knowledge / "complaints" if settings.negative else project.knowledge
    with FileLock(project.work / "knowledge.lock"):
        tables.write_table(findings.statements, folder, "statements")
        tables.write_table(findings.links, folder, "links")
        tables.write_table(findings.groups, folder, "groups")
        write_jsonl(folder / "uncertain.jsonl", uncertain)
        write_report(findings, folder / "index.html")
    return Knowledge(
        folder / "index.html",
        findings.statements.to_pylist(),
        sentences=len(pool.texts),
        tried=sum(len(node.verdicts) for node in nodes),
        links=len(links),
        groups=len(sizes),
        uncertain=len(uncertain),
        threshold=threshold,
    )


def grow_tree(
    own: Sequence[str],
    picked: Sequence[str],
    pool: Pool,
    retriever: Retriever,
    judge: Judge,
    settings: OrganizeSettings,
) -> dict[Node, int]:
    """Merge the statements, find their supporters and nest them. Gives their counts, in order."""
    hierarchy = Hierarchy(distinct([*own, *picked]), retriever, judge)
    nodes = hierarchy.merge(own)
    search = Search(pool, retriever, judge, settings.budget(len(pool.texts)))
    search.find_supporters(nodes, settings.min_hit_rate)
    # A picked statement supports itself, so it takes two to be more than one guest's remark.
    nodes = [node for node in nodes if node.text in own or search.count(node) > 1]
    # A general statement may outgrow a specific one only once it has had the latter's supporters.
    for share in (0.5, 1):
        hierarchy.nest({node: search.count(node) for node in nodes}, share)
        search.hand_up(nodes)
    return {node: search.count(node) for node in sorted(nodes, key=search.count, reverse=True)}
