"""The dataset card: Hugging Face's header, then the figures, the method and the sources."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from konkyo_corpus.records import BY_AUTHOR, BY_MAJORITY, BY_VOTES_AND_MODEL, SPLITS, Record
from konkyo_corpus.release.manifest import CampaignEntry
from konkyo_corpus.release.parts import Collection, ImportedFile, Part, by_task, has_jrte_rows
from konkyo_corpus.release.terms import JRTE_TERMS, UNSTATED
from konkyo_corpus.tasks import UNKNOWN, TaskKind

CARD = "README.md"

_Counts = Sequence[CampaignEntry]
_NOT_STATED = "not stated"
_SETTLERS = {
    BY_AUTHOR: "an author",
    BY_MAJORITY: "the majority",
    BY_VOTES_AND_MODEL: "votes and a model",
}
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
  half the workers (`majority`). The labels in an imported file count as its authors' decisions,
  unless the file gave only its annotators' votes.
- **Rationale.** The indices in `tokens` of the words that are the reason for the label: those
  that the author confirmed, else those that more than half the workers marked. It can be empty.
  `votes` and `token_votes` keep every count.
- **Splits.** Those that came with a file are kept as they were, and may share hypotheses. The
  others are 80/10/10 by hypothesis (by sentence, for sentence tasks), share none, and stay the
  same in later releases. A pair is `spare` if its reverse or a copy of it lies in another split
  and it would leak; neither train nor score on it."""

_WEIGHED = """\
- **A model had a part in the rows whose `settled_by` is `votes_and_model`.** No majority of people
  stands behind them, and some have one vote. Their label is the likeliest given the votes, each
  worker's record, the text and any suggestions, and is always one that a person gave.
  `probability` is the estimate that a label is right. No model had a part in a `test` label."""

_FILES = """\
`data/` has the rows as Parquet. Workers' pseudonyms are random. `manifest.json` has each task's
definition and every file's SHA-256."""

_JRTE_LAYOUT = """\
The files in JRTE's layout have no header and no quoting: id, label, hypothesis, premise, judges,
reasoning, split; or id, label, text, judges, split. They hold the text exactly, so they are for
programs and not for spreadsheets."""

_TWO_RIGHTS = """\
The labels' licence covers the labels, rationales and votes. It does not cover the sentences, which
other people wrote, and which have terms of their own."""

_JRTE_CREDIT = f"""\
Rows with JRTE's ids come from the Japanese Realistic Textual Entailment Corpus
({JRTE_TERMS.text_source}), under {JRTE_TERMS.licence}. Its crowd workers and its author
labelled them. JRTE adds up the votes of a token that occurs twice on its first occurrence. Where
it had a second voting on the tokens, `token_voters` has the answers of those who took part."""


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
    for task, own in by_task(parts).items():
        blocks += [f"### {_text(task)}", _question(own), _sizes(own[0].kind, own)]
    blocks += ["## Agreement", *_agreement(counts), "## Left out", *_left_out(counts)]
    weighed = any(BY_VOTES_AND_MODEL in entry["settled_by"] for entry in counts)
    rules = f"{_RULES}\n{_WEIGHED}" if weighed else _RULES
    blocks += ["## Method", *filter(None, map(_method, parts)), rules, *_models(parts)]
    blocks += ["## Files", *_files(parts, counts), "## Sources and licences", *_sources(parts)]
    return "\n\n".join(blocks) + "\n"


def _header(parts: Sequence[Part], configs: Mapping[str, Mapping[str, str]]) -> str:
    lines = ["---", "language:", "- ja", f"license: {_hub_licence(parts)}"]
    lines += ["task_categories:", "- text-classification", "tags:", "- konkyo"]
    if configs:
        lines.append("configs:")
    for index, (task, files) in enumerate(configs.items()):
        # Quoted, or YAML would read a task called `no` as a truth value.
        lines.append(f"- config_name: {json.dumps(task, ensure_ascii=False)}")
        if index == 0:
            lines.append("  default: true")
        lines.append("  data_files:")
        for split, path in files.items():
            lines += [f"  - split: {split}", f"    path: {path}"]
    return "\n".join([*lines, "---"])


def _hub_licence(parts: Sequence[Part]) -> str:
    """The Hub's one licence stands for everything, so it must cover the text too."""
    terms = [part.terms for part in parts if part.records] or [UNSTATED]
    terms += [JRTE_TERMS for part in parts if has_jrte_rows(part.records)]
    stated = (text for one in terms for text in (one.licence, one.text_terms))
    first, *others = {(text or "unknown").lower().replace(" ", "-") for text in stated}
    return (
        first if not others and (first == "unknown" or _HUB_LICENCES.fullmatch(first)) else "other"
    )


def _text(value: object) -> str:
    """A value that Markdown shows as it is."""
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:.3f}"
    return "–" if value is None else _MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [
        list(map(_text, header)),
        ["---"] * len(header),
        *(list(map(_text, row)) for row in rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _question(parts: Sequence[Part]) -> str:
    """The question in the words of the campaigns that asked it here, and what else defines it."""
    asked = (part.kind for part in parts if not part.imported)
    questions = dict.fromkeys(kind.definition.question["ja"] for kind in asked)
    kind = parts[0].kind
    said = [f"The labels are {_text(', '.join(kind.labels))}."]
    said += [f"The question was 「{_text(question)}」" for question in questions]
    if kind.rationale_labels:
        said.append(f"A rationale goes with {_text(', '.join(kind.rationale_labels))}.")
    if kind.unknown_counts_as:
        said.append(f'"Cannot judge" (`{UNKNOWN}`) counts as {_text(kind.unknown_counts_as)}.')
    return " ".join(said)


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
    settlers = [who for who in _SETTLERS if any(who in c["settled_by"] for c in counts)]
    yield _table(
        ["Campaign", "Labels", "Tokens", *(f"Settled by {_SETTLERS[who]}" for who in settlers)],
        (
            [c["name"], c["label_alpha"], c["token_alpha"]]
            + [c["settled_by"].get(who, 0) for who in settlers]
            for c in counts
        ),
    )


def _left_out(counts: _Counts) -> Iterator[str]:
    causes = [cause.replace("_", " ").capitalize() for cause in counts[0]["left_out"]]
    yield _table(["Campaign", *causes], ([c["name"], *c["left_out"].values()] for c in counts))
    if reasons := [[c["name"], *entry] for c in counts for entry in c["exclusions"].items()]:
        yield _table(["Campaign", "Reason for exclusion", "Items"], reasons)


def _method(part: Part) -> str:
    rules = part.origin
    if not isinstance(rules, Collection):
        return ""
    title = f"**{_text(part.name)}.**"
    if not rules.per_item:
        return (
            f"{title} The authors labelled these items themselves. A model chose which they saw "
            "first, so the rows are no random sample."
        )
    who = "simulated workers" if part.simulated else "workers"
    checks = f"{rules.checks_per_task} hidden checks, and counted only if all passed"
    checks = checks if rules.checks_per_task else "no checks"
    said = [
        f"{title} {rules.workers:,} {who} answered, "
        f"{'up to ' * bool(rules.early_stop or rules.budget)}{rules.per_item} for each item.",
        f"A task had {rules.task_size} items and {checks}.",
    ]
    if rules.budget:
        said.append(
            f"A budget allowed {rules.budget:g} judgments an item on average. Further judgments "
            "went to the items most in doubt, which lowers agreement."
        )
    elif rules.early_stop:
        said.append(
            "An item was finished once its majority could not change, which lifts agreement."
        )
    if rules.workers_without_id:
        said.append(
            f"{rules.workers_without_id:,} of the workers joined with no platform id. Only "
            "their browsers told them apart, so one person may have answered an item twice."
        )
    if part.one_device:
        said.append(f"{part.one_device:,} of the labels rest on answers that came from one device.")
    return " ".join(said)


def _models(parts: Sequence[Part]) -> Iterator[str]:
    rows = []
    for part in parts:
        if isinstance(rules := part.origin, Collection):
            rows += [
                [part.name, model, "Drafting checks, which an author confirmed"]
                for model in rules.checks_drafted_by
            ]
        use = "Ordering the authors' review, in which they could see its suggestions"
        if isinstance(rules, Collection) and rules.budget:
            use += "; choosing where judgments went; weighing the votes, except in test"
        rows += [
            [part.name, model, use] for model in sorted({one.model for one in part.suggestions})
        ]
    if rows:
        yield "## Models"
        yield (
            "No worker saw a model's suggestion, and none counts as a vote or in the agreement. "
            "`suggestions/` holds them, apart from people's answers."
        )
        yield _table(["Campaign", "Model", "Used for"], rows)


def _files(parts: Sequence[Part], counts: _Counts) -> Iterator[str]:
    rows = ([c["name"], c["task"], ", ".join(c["files"].values())] for c in counts)
    yield _table(["Campaign", "Task", "Files"], rows)
    yield _FILES
    if any(part.kind.jrte_prefix for part in parts):
        yield _JRTE_LAYOUT


def _sources(parts: Sequence[Part]) -> Iterator[str]:
    yield _TWO_RIGHTS
    rows = []
    for part in parts:
        terms = part.terms
        maker = part.origin.name if isinstance(part.origin, ImportedFile) else "this project"
        stated = (terms.licence, terms.text_source, terms.text_terms)
        rows.append([part.name, maker, *(text or _NOT_STATED for text in stated)])
    yield _table(["Campaign", "Labels from", "Labels' licence", "Text from", "Text's terms"], rows)
    if not all(part.terms.complete for part in parts if part.records):
        yield f"**Where a licence or terms are {_NOT_STATED}, this release grants no permission.**"
    if any(has_jrte_rows(part.records) for part in parts):
        yield _JRTE_CREDIT
