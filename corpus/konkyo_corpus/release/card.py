"""The dataset card: Hugging Face's header, then the figures, the method and the sources."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from konkyo_corpus.records import SPLITS, Record
from konkyo_corpus.release.parts import JRTE_LICENCE, Part, Protocol, Source, is_from_jrte
from konkyo_corpus.tasks import BUILT_IN, UNKNOWN, TaskKind

CARD = "README.md"

_Counts = Sequence[Mapping[str, Any]]
_MARKUP = re.compile(r"[\\`*\[\]<>|&]|(?<![^\W_])_|_(?![^\W_])")
# The Hub refuses a card whose licence is not on its list.
_HUB_LICENCES = re.compile(
    r"cc0-1\.0|cc-by(-nc)?(-sa|-nd)?-4\.0|apache-2\.0|mit|odbl|odc-by|cdla-permissive-2\.0"
)

_INTRODUCTION = """\
Japanese sentences with labels, released with konkyo. The method follows Yuta Hayashibe (2020),
「知識の整理のための根拠付き自然文間含意関係コーパスの構築」.

```python
from datasets import load_dataset

corpus = load_dataset("path/to/this/folder"{config})
```"""

_RULES = """\
- **Label.** An author's latest decision (`settled_by` is `author`), else the answer of more than
  half the workers (`majority`). For entailment, "cannot judge" (`unknown`) counts as
  non-entailment. The labels in an imported file count as its authors' decisions.
- **Rationale.** The indices in `tokens` of the words that the premise does not support: the
  author's, else those that more than half the workers marked. It can be empty. `votes` and
  `token_votes` keep every count.
- **Splits.** Those that came with a file are kept as they were, and may share hypotheses. The
  others are 80/10/10 by hypothesis (by sentence, for sentence tasks), share none, and stay the
  same in later releases. A pair is `spare` if its reverse or a copy of it lies in another split
  and it would leak; neither train nor score on it."""

_FILES = """\
The TSV files have JRTE's layout, with no header and no quoting: id, label, hypothesis, premise,
judges, reasoning, split; or id, label, text, judges, split. They hold the text exactly, so they
are for programs and not for spreadsheets. `data/` has the rows as Parquet. Workers' pseudonyms are
random. `manifest.json` has every file's SHA-256."""

_JRTE_CREDIT = f"""\
Rows with JRTE's ids come from the Japanese Realistic Textual Entailment Corpus
(megagonlabs/jrte-corpus), © Recruit, under {JRTE_LICENCE}. Its crowd workers and its author
labelled them. JRTE adds up the votes of a token that occurs twice on its first occurrence."""


def dataset_card(
    parts: Sequence[Part], counts: _Counts, tables: Mapping[str, Mapping[str, str]]
) -> str:
    """`counts` are the manifest's campaigns, and `tables` the Parquet files by task and split."""
    configs = {task: files for task, files in tables.items() if files}
    config = f', "{next(iter(configs))}"' if len(configs) > 1 else ""
    blocks = [_header(parts, configs), f"# {', '.join(_text(part.name) for part in parts)}"]
    if any(part.simulated for part in parts):
        blocks.append("**A program simulated these answers. No person gave them.**")
    blocks += [_INTRODUCTION.format(config=config), "## Size"]
    for kind in BUILT_IN.values():
        if of_kind := [part for part in parts if part.kind == kind]:
            blocks.append(_sizes(kind, of_kind))
    blocks += ["## Agreement", *_agreement(counts), "## Left out", *_left_out(counts)]
    blocks += ["## Method", *filter(None, map(_method, parts)), _RULES]
    blocks += ["## Files", _files(counts), _FILES, "## Sources and licences", *_sources(parts)]
    return "\n\n".join(blocks) + "\n"


def _header(parts: Sequence[Part], configs: Mapping[str, Mapping[str, str]]) -> str:
    licences = {re.sub(r"\s+", "-", (part.licence or "unknown").lower()) for part in parts}
    licence = licences.pop() if len(licences) == 1 else "other"
    if licence != "unknown" and not _HUB_LICENCES.fullmatch(licence):
        licence = "other"
    lines = ["---", "language:", "- ja", f"license: {licence}"]
    lines += ["task_categories:", "- text-classification", "tags:", "- konkyo"]
    if configs:
        lines.append("configs:")
    for index, (task, files) in enumerate(configs.items()):
        lines.append(f"- config_name: {task}")
        if index == 0:
            lines.append("  default: true")
        lines.append("  data_files:")
        for split, path in files.items():
            lines += [f"  - split: {split}", f"    path: {path}"]
    return "\n".join([*lines, "---"])


def _text(value: object) -> str:
    """A value that Markdown shows as it is."""
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:.3f}"
    return "–" if value is None else _MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *(list(map(_text, row)) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _sizes(kind: TaskKind, parts: Sequence[Part]) -> str:
    """The paper's table 2."""
    rows = []
    for part in parts:
        for split in SPLITS:
            if records := [record for record in part.records if record.split == split]:
                labels = Counter(record.label for record in records)
                cells = [f"{labels[label]:,}" for label in kind.labels]
                if kind.unknown_counts_as:
                    unjudged = sum(_was_unjudged(kind, record) for record in records)
                    cells[kind.labels.index(kind.unknown_counts_as)] += f" ({unjudged:,})"
                rows.append([part.name, split, *cells, len(records)])
    columns = [
        f"{label} (of which cannot judge)" if label == kind.unknown_counts_as else label
        for label in kind.labels
    ]
    return _table(["Campaign", "Split", *columns, "Total"], rows)


def _was_unjudged(kind: TaskKind, record: Record) -> bool:
    votes = record.votes or {}
    mostly_unknown = 2 * votes.get(UNKNOWN, 0) > sum(votes.values())
    return mostly_unknown and record.label == kind.unknown_counts_as


def _agreement(counts: _Counts) -> Iterator[str]:
    yield "Krippendorff's alpha (nominal) among the workers, on the released rows."
    yield _table(
        ["Campaign", "Labels", "Tokens", "Settled by an author", "Settled by the majority"],
        (
            [c["name"], c["label_alpha"], c["token_alpha"], *c["settled_by"].values()]
            for c in counts
        ),
    )


def _left_out(counts: _Counts) -> Iterator[str]:
    causes = [cause.replace("_", " ").capitalize() for cause in counts[0]["left_out"]]
    yield _table(["Campaign", *causes], ([c["name"], *c["left_out"].values()] for c in counts))
    if reasons := [[c["name"], *entry] for c in counts for entry in c["exclusions"].items()]:
        yield _table(["Campaign", "Reason for exclusion", "Items"], reasons)


def _method(part: Part) -> str:
    protocol = part.origin
    if not isinstance(protocol, Protocol):
        return ""
    who = "simulated workers" if part.simulated else "workers"
    text = (
        f"**{_text(part.name)}.** {protocol.workers:,} {who} answered, "
        f"{'up to ' * protocol.early_stop}{protocol.per_item} for each item. "
        f"A task had {protocol.task_size} items"
    )
    if protocol.checks_per_task:
        text += f" and {protocol.checks_per_task} hidden checks, and counted only if all passed."
    else:
        text += " and no checks."
    if protocol.early_stop:
        text += " An item was finished once its majority could not change, which lifts agreement."
    if protocol.workers_without_id:
        text += (
            f" {protocol.workers_without_id:,} of the workers joined with no platform id. Only "
            "their browsers told them apart, so one person may have answered an item twice."
        )
    return text


def _files(counts: _Counts) -> str:
    rows = ([c["name"], c["task"], ", ".join(c["files"].values())] for c in counts)
    return _table(["Campaign", "Task", "Files"], rows)


def _sources(parts: Sequence[Part]) -> Iterator[str]:
    rows = []
    for part in parts:
        source = part.origin.file if isinstance(part.origin, Source) else "collected with konkyo"
        rows.append([part.name, source, part.licence or "not stated"])
    yield _table(["Campaign", "Source", "Licence"], rows)
    if any(is_from_jrte(part.records) for part in parts):
        yield _JRTE_CREDIT
