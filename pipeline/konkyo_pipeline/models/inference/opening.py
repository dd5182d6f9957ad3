"""Opens a model's folder as the model of one task kind, if it can answer for that kind."""

from pathlib import Path

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.tasks import ENTAILMENT, NLI, TaskKind
from konkyo_pipeline.models.card import CARD_FILE, FILTERS_NAME, read_card
from konkyo_pipeline.models.inference.classifier import Classifier
from konkyo_pipeline.models.inference.filters import HEADS, FilterHead, head_folder
from konkyo_pipeline.models.inference.pairs import PairModel
from konkyo_pipeline.models.inference.sentences import SentenceModel


def open_model(folder: Path, kind: TaskKind, threads: int | None = None) -> Classifier:
    """The model in a folder, such as a colleague's, or another model's `folder` in a worker."""
    if kind in HEADS:
        folder = head_folder(folder, kind)
    learned = learned_kinds(folder)
    if kind not in learned and (kind, learned) != (ENTAILMENT, [NLI]):
        raise KonkyoError(
            f"The model in {folder} learned {' and '.join(map(_described, learned)) or 'no task'}, "
            f"so it cannot answer for {_described(kind)}. Give another, or train one."
        )
    if kind in HEADS:
        return FilterHead(folder, kind, threads)
    return (PairModel if kind.paired else SentenceModel)(folder, kind, threads)


def learned_kinds(folder: Path) -> list[TaskKind]:
    if not (folder / CARD_FILE).is_file():
        raise KonkyoError(
            f"{folder} is not a model's folder, since it has no {CARD_FILE}. "
            f"Give one that `konkyo train` made, such as models/{FILTERS_NAME}."
        )
    return read_card(folder).kinds


def _described(kind: TaskKind) -> str:
    labels = (
        f"{label} with a rationale" if label in kind.rationale_labels else label
        for label in kind.labels
    )
    return f"{kind.name} ({'pairs' if kind.paired else 'sentences'}: {', '.join(labels)})"
