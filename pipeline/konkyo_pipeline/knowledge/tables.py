"""The tree as tables, and the pairs on which people's labels would help it most."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from konkyo_corpus.atomic import atomic_file
from konkyo_corpus.japanese.tokens import Tokeniser
from konkyo_corpus.records import Record, content_id
from konkyo_pipeline.knowledge.judge import Pair
from konkyo_pipeline.knowledge.pool import Pool
from konkyo_pipeline.knowledge.search import Node
from konkyo_pipeline.pairing.screens import Effect, Screens

FORMAT = 1
_SURE = 0.02
_PAIRS_FOR_A_STATEMENT = 20
_STATEMENTS = pa.schema(
    {
        "id": pa.string(),
        "statement": pa.string(),
        "merged": pa.list_(pa.string()),
        "parent_id": pa.string(),
        "count": pa.int64(),
        "sentences": pa.int64(),
        "complete": pa.bool_(),
        "own": pa.bool_(),
    }
)
_LINKS = pa.schema(
    {
        "statement_id": pa.string(),
        "statement": pa.string(),
        "sentence": pa.string(),
        "count": pa.int64(),
        "score": pa.float64(),
        "settled_by": pa.string(),
    }
)


def statement_table(counts: Mapping[Node, int], own: Collection[str]) -> pa.Table:
    rows = [
        {
            "id": content_id(node.text),
            "statement": node.text,
            "merged": node.wordings[1:],
            "parent_id": node.parent and content_id(node.parent.text),
            "count": count,
            "sentences": len(node.supporters),
            "complete": node.complete,
            "own": node.text in own,
        }
        for node, count in counts.items()
    ]
    return pa.Table.from_pylist(rows, _STATEMENTS)


def link_table(nodes: Sequence[Node], pool: Pool) -> pa.Table:
    """A row for each statement and supporter, the most frequent and then the surest first."""
    parts = [_LINKS.empty_table()]
    for node in nodes:
        rows = sorted(
            node.supporters, key=lambda row: (-pool.counts[row], -node.verdicts[row].score, row)
        )
        columns = [
            [content_id(node.text)] * len(rows),
            [node.text] * len(rows),
            [pool.texts[row] for row in rows],
            pool.counts[rows],
            [round(node.verdicts[row].score, 4) for row in rows],
            [node.verdicts[row].settled_by for row in rows],
        ]
        parts.append(pa.table(columns, schema=_LINKS))
    return pa.concat_tables(parts)


def write_table(table: pa.Table, folder: Path, name: str) -> None:
    """Write NAME.parquet and NAME.jsonl."""
    with atomic_file(folder / f"{name}.parquet") as draft, draft.open("wb") as file:
        pq.write_table(table.replace_schema_metadata({"konkyo_format": str(FORMAT)}), file)
    with atomic_file(folder / f"{name}.jsonl") as draft, draft.open("w", encoding="utf-8") as lines:
        for batch in table.to_batches(10_000):
            lines.writelines(
                json.dumps(row, ensure_ascii=False) + "\n" for row in batch.to_pylist()
            )


def uncertain_pairs(
    nodes: Sequence[Node],
    pool: Pool,
    threshold: float,
    taken: Collection[Pair],
    screens: Screens,
    tokenise: Tokeniser,
) -> Iterator[Record]:
    """Unlabelled pairs, fit for the crowd, from the nearest to the threshold on either side."""
    doubts = (
        (abs(verdict.score - threshold), pool.texts[row], node.text, verdict.score)
        for node in nodes
        if not screens.match(node.text)
        for row, verdict in node.verdicts.items()
        if not verdict.by_people and _SURE < verdict.score < 1 - _SURE
    )
    uses: Counter[str] = Counter()
    for _, premise, hypothesis, score in sorted(doubts):
        if (
            uses[hypothesis] < _PAIRS_FOR_A_STATEMENT
            and (premise, hypothesis) not in taken
            and all(screen.effect is Effect.NO_HYPOTHESIS for screen in screens.match(premise))
        ):
            uses[hypothesis] += 1
            yield Record(
                content_id(premise, hypothesis),
                premise,
                hypothesis,
                tokens=tokenise(hypothesis),
                extra={"score": round(score, 4)},
            )
