"""Organize's links and retrieval against JRTE's labels, and its time and memory.

python -m benchmarks.knowledge links PROJECT rte.nlp2020_base.tsv rte.nlp2020_append.tsv
python -m benchmarks.knowledge retrieval PROJECT rte.nlp2020_base.tsv rte.nlp2020_append.tsv
python -m benchmarks.knowledge scale PROJECT LARGER_PROJECT [--top N]

Each project needs an entailment model, and for `scale` a finished `konkyo filter`.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import precision_recall_curve

from konkyo_corpus.project import Project
from konkyo_corpus.record_files import read_records
from konkyo_corpus.records import Record
from konkyo_pipeline.knowledge.judge import Judge
from konkyo_pipeline.knowledge.pool import Pool, make_pool
from konkyo_pipeline.knowledge.retrieval import Query, Retriever
from konkyo_pipeline.knowledge.search import Node, Search
from konkyo_pipeline.knowledge.settings import OrganizeSettings
from konkyo_pipeline.knowledge.vetoes import Vetoed
from konkyo_pipeline.models.load import load_encoder, load_entailment, load_filters
from konkyo_pipeline.pairing.scores import cached_scores
from konkyo_pipeline.pairing.vectors import SentenceVectors


def _space(project: Project, records: list[Record]) -> tuple[list[str], SentenceVectors]:
    """All the sentences of the pairs, and their vectors as the ranker makes them by default."""
    texts = sorted({text for record in records for text in record.sentences})
    encoder = load_encoder(project, layers=1)
    return texts, SentenceVectors(texts, encoder, texts, project.work / "vectors")


def _pooled(project: Project, texts: tuple[str, ...]) -> np.ndarray:
    """The whole encoder's mean vectors, whose cosine is a far better judge than the ranker's."""
    encoder = load_encoder(project)
    sums = np.zeros((len(texts), encoder.width))
    for rows, _, vectors in encoder.token_vectors(texts):
        np.add.at(sums, rows, vectors.sum(axis=1))
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def _judge(project: Project, pool: Pool) -> Judge:
    model = load_entailment(project)
    score = Vetoed(partial(cached_scores, project, model), pool, load_filters(project))
    return Judge(score, model.link_threshold)


def links(project: Project, files: list[Path], split: str) -> None:
    """The cosine gets the threshold that suits it best on these very pairs; the model does not."""
    parts = {f.name: [r for r in read_records(f).records if r.split == split] for f in files}
    texts = sorted({text for part in parts.values() for r in part for text in r.sentences})
    judge = _judge(project, make_pool(texts, [1] * len(texts), len(texts)))
    print(f"Threshold, from dev: {judge.threshold}")
    for name, records in parts.items():
        pairs = [(r.premise, r.hypothesis) for r in records]
        true = np.array([r.label == "entailment" for r in records])
        linked = np.array([verdict.holds for verdict in judge(pairs)])
        precision, recall = true[linked].mean(), linked[true].mean()
        premises, hypotheses = (_pooled(project, side) for side in zip(*pairs, strict=True))
        precisions, recalls, _ = precision_recall_curve(true, (premises * hypotheses).sum(axis=1))
        same, at_nine = (recalls[precisions >= least].max() for least in (precision, 0.9))
        print(
            f"{name}: {len(pairs):,} pairs, precision {precision:.3f}, recall {recall:.3f}; "
            f"cosine's recall {same:.3f} at that precision and {at_nine:.3f} at 0.90"
        )


def retrieval(project: Project, files: list[Path], split: str, statements: int) -> None:
    """The share of true links that are put to the model, beside a fixed depth of equal cost."""
    parts = {file.name: read_records(file).records for file in files}
    texts, vectors = _space(project, [record for records in parts.values() for record in records])
    row_of = {text: row for row, text in enumerate(texts)}
    true = {
        name: [r for r in records if r.split == split and r.label == "entailment"]
        for name, records in parts.items()
    }
    hypotheses = sorted({record.hypothesis for records in true.values() for record in records})
    nodes = {text: Node([text]) for text in random.Random(0).sample(hypotheses, statements)}
    pool = make_pool(texts, [1] * len(texts), len(texts))
    retriever = Retriever(pool, vectors)
    judge = _judge(project, pool)
    Search(pool, retriever, judge, OrganizeSettings().budget(len(texts))).find_supporters(
        list(nodes.values()), OrganizeSettings().min_hit_rate
    )

    depth = sum(len(node.verdicts) for node in nodes.values()) // len(nodes)
    found = sum(len(node.supporters) for node in nodes.values())
    print(f"{len(texts):,} sentences, {depth} tried for each statement, {found:,} links")
    fixed = dict(
        zip(nodes, retriever.next_rows([Query(text, {}, depth) for text in nodes]), strict=True)
    )
    for name, records in true.items():
        pairs = [(r.premise, r.hypothesis) for r in records if r.hypothesis in nodes]
        tried = np.array([row_of[premise] in nodes[text].verdicts for premise, text in pairs])
        within = np.array([row_of[premise] in fixed[text] for premise, text in pairs])
        accepted = np.array([verdict.holds for verdict in judge(pairs)])
        print(
            f"{name}: {len(pairs)} true links, {tried.mean():.1%} retrieved (fixed depth: "
            f"{within.mean():.1%}); of the {accepted.sum()} that the model accepts, "
            f"{tried[accepted].mean():.1%} ({within[accepted].mean():.1%})"
        )


def scale(projects: list[Project], top: int) -> None:
    """Times the real command with empty caches, as a ratio to the first project, then a rerun."""
    first = None
    for project in projects:
        for cache in ("scores", "vectors"):
            shutil.rmtree(project.work / cache, ignore_errors=True)
        for run in ("first run", "rerun"):
            command = [sys.executable, "-m", "konkyo", "-C", str(project.root), "organize"]
            start = time.perf_counter()
            with subprocess.Popen(
                [*command, f"--top={top}", "--json"], stdout=subprocess.PIPE
            ) as child:
                result = json.load(child.stdout)
                usage = os.wait4(child.pid, 0)[2]
            cpu = usage.ru_utime + usage.ru_stime
            first = first or cpu
            print(
                f"{result['sentences']:,} sentences, {run}: {time.perf_counter() - start:.0f} s, "
                f"{cpu:.0f} CPU-s ({cpu / first:.2f}x), {usage.ru_maxrss >> 10:,} MB, "
                f"{result['tried']:,} pairs tried, {result['links']:,} links"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["links", "retrieval", "scale"])
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--split", default="test")
    parser.add_argument("--top", type=int, help="statements: 100 for retrieval, 500 for scale")
    args = parser.parse_args()
    project, *files = args.paths
    if args.what == "links":
        links(Project(project), files, args.split)
    elif args.what == "retrieval":
        retrieval(Project(project), files, args.split, args.top or 100)
    else:
        scale(list(map(Project, args.paths)), args.top or 500)


if __name__ == "__main__":
    main()
