"""`konkyo pretrain`, from review files to an encoder in `models/`."""

import logging
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Unpack

import torch
from filelock import FileLock, Timeout

from konkyo_corpus.atomic import atomic_file, atomic_folder
from konkyo_corpus.digests import digest, files_digest
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_pipeline.filters.settings import FilterSettings
from konkyo_pipeline.models.card import CARD_FILE, Card, read_card
from konkyo_pipeline.models.hub import fetch, identity, locate
from konkyo_pipeline.models.network.pretrained import silence_transformers
from konkyo_pipeline.pretraining.corpus import Corpus, open_corpus, store_reviews
from konkyo_pipeline.pretraining.distributed import ProcessGroup, join_group
from konkyo_pipeline.pretraining.examples import Examples
from konkyo_pipeline.pretraining.model import Learner, new_bert, open_for_pretraining
from konkyo_pipeline.pretraining.scoring import Accuracies, baselines, score
from konkyo_pipeline.pretraining.settings import CONTINUED, SIZES, PretrainOptions, PretrainSettings
from konkyo_pipeline.pretraining.training import Plan, train
from konkyo_pipeline.pretraining.vocabulary import fast_tokenizer, learn_vocabulary
from konkyo_pipeline.reading import Layout, read_reviews

logger = logging.getLogger(__name__)

KIND = "pretrained"
_RECIPE = 1
"""Raised when a change would make an earlier run's checkpoint a wrong start."""
_PIECES_FILE = "spiece.model"
_MOST_HELD_OUT_EXAMPLES = 4_000


@dataclass(frozen=True)
class Pretrained:
    folder: Path
    reviews: int
    held_out: int
    vocabulary: int
    steps: int
    accuracy: Accuracies
    baseline: Accuracies

    def as_dict(self) -> dict[str, Any]:
        """The result in the types that JSON has."""
        return asdict(self) | {"folder": str(self.folder)}


def pretrain(
    project: Project,
    paths: Iterable[Path],
    columns: Sequence[str] | None = None,
    encoding: str | None = None,
    replace: bool = False,
    **options: Unpack[PretrainOptions],
) -> Pretrained | None:
    """Pre-train an encoder on review files, into `models/NAME`, or resume doing so.

    `options` are the `[pretrain]` settings. A model of that name made from other reviews or
    settings is replaced only if `replace` is set. Under `torchrun`, every process calls this and
    all but the first get None.
    """
    settings = project.settings(PretrainSettings, **options)
    reading = project.settings(FilterSettings, columns=columns or None, encoding=encoding)
    layout = Layout(reading.layout.columns, encoding=reading.encoding)
    located = settings.encoder and locate(project, settings.encoder)
    folder = project.models / settings.name
    home = project.work / "pretrain" / settings.name
    stored = home / "reviews.arrow"
    with join_group() as group, _alone_in(home) if group.leads else nullcontext():
        if group.leads:
            if located:
                fetch(located)
            with atomic_file(stored) as draft:
                store_reviews(
                    (review.sentences for review in read_reviews(project, paths, layout)), draft
                )
        group.wait_for_all()
        corpus = open_corpus(stored)
        chosen = settings.model_dump(exclude={"name", "encoder"})
        key = digest([_RECIPE, corpus.fingerprint, chosen, located and identity(located)])
        if not _is_done(folder, key, replace):
            _Run(settings, located, corpus, group, home / key).train_into(folder)
        if not group.leads:
            return None
        shutil.rmtree(home / key, ignore_errors=True)
        stored.unlink()
    return _result(folder)


@contextmanager
def _alone_in(home: Path) -> Iterator[None]:
    home.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(home / "lock").acquire(blocking=False)
    except Timeout:
        raise KonkyoError(
            f"Another run is pre-training {home.name} here. Wait, or give another --name."
        ) from None
    with lock:
        yield


def _is_done(folder: Path, key: str, replace: bool) -> bool:
    """Whether `folder` holds this very run's model. Refuses to go on if it must be kept."""
    if not folder.exists():
        return False
    if not (folder / CARD_FILE).exists() or (card := read_card(folder)).kind != KIND:
        raise KonkyoError(f"{folder} was not made by `konkyo pretrain`. Give another --name.")
    if replace:
        return False
    if card.settings["run"] != key:
        raise KonkyoError(
            f"{folder} holds a model from other reviews or settings. "
            "Give another --name to keep it, or --replace to replace it."
        )
    logger.info("%s is finished already, from these reviews and settings.", folder)
    return True


def _result(folder: Path) -> Pretrained:
    card = read_card(folder)
    return Pretrained(
        folder,
        reviews=card.data[0]["reviews"],
        held_out=card.data[0]["held_out"],
        vocabulary=card.settings["vocabulary"],
        steps=card.settings["steps"],
        accuracy=Accuracies(**card.scores["accuracy"]),
        baseline=Accuracies(**card.scores["baseline"]),
    )


@dataclass(frozen=True)
class _Run:
    settings: PretrainSettings
    located: str | None
    corpus: Corpus
    group: ProcessGroup
    scratch: Path

    def train_into(self, folder: Path) -> None:
        model, tokenizer, examples, plan = self._start()
        learner = Learner(model)
        held_out = Examples(self.corpus.held_out, tokenizer, plan.window)
        tests = held_out.draw(0, range(min(4 * len(held_out), _MOST_HELD_OUT_EXAMPLES)))

        def report(step: int) -> None:
            logger.info("Step %s. On held-out reviews: %s.", f"{step:,}", score(learner, tests))

        train(learner, examples, plan, self.group, self.scratch / "checkpoint.safetensors", report)
        if not self.group.leads:
            return
        accuracy = score(learner, tests)
        if accuracy.next_sentence is None:
            logger.info(
                "Next-sentence prediction is not scored: it needs a BERT, "
                "and held-out reviews of more than one sentence."
            )
        baseline = baselines(tests, examples.mask_id, int(examples.token_counts.argmax()))
        with atomic_folder(folder) as draft:
            model.save_pretrained(draft)
            tokenizer.backend_tokenizer.no_truncation()
            tokenizer.save_pretrained(draft)
            if not self.located:
                shutil.copy(self.scratch / _PIECES_FILE, draft)
            data = {
                "fingerprint": self.corpus.fingerprint,
                "reviews": len(self.corpus.training),
                "held_out": len(self.corpus.held_out),
            }
            Card(
                KIND,
                self.located or f"a new {self.settings.size or 'tiny'} BERT",
                files_digest(draft.iterdir()),
                plan.window,
                settings=asdict(plan) | {"vocabulary": len(tokenizer), "run": self.scratch.name},
                data=[data],
                scores={"accuracy": asdict(accuracy), "baseline": asdict(baseline)},
            ).write(draft)

    def _start(self) -> tuple[Any, Any, Examples, Plan]:
        """The model before its first step, its tokeniser, its examples and how to train it."""
        settings, reviews = self.settings, self.corpus.training
        silence_transformers()
        torch.manual_seed(settings.seed)
        if self.located:
            model, tokenizer = open_for_pretraining(self.located)
            limits = (tokenizer.model_max_length, model.config.max_position_embeddings)
            window, recipe = min(settings.window, *limits), CONTINUED
            examples = Examples(reviews, tokenizer, window)
        else:
            window, size = settings.window, SIZES[settings.size or "tiny"]
            tokenizer, recipe = fast_tokenizer(self._pieces(), window), size.recipe
            examples = Examples(reviews, tokenizer, window)
            model = new_bert(size, examples.token_counts, window)
        batch = settings.batch or recipe.batch
        if batch < self.group.size:
            raise KonkyoError(
                f"A batch of {batch} is too small for {self.group.size} processes. Raise --batch."
            )
        steps = settings.steps or recipe.steps(len(examples), batch)
        rate = settings.rate or recipe.rate
        plan = Plan(steps, batch, rate, window, settings.seed, from_scratch=not self.located)
        return model, tokenizer, examples, plan

    def _pieces(self) -> bytes:
        path = self.scratch / _PIECES_FILE
        if self.group.leads and not path.exists():
            logger.info("Learning the vocabulary.")
            with atomic_file(path) as draft:
                draft.write_bytes(learn_vocabulary(self.corpus.training, self.settings.vocabulary))
        self.group.wait_for_all()
        return path.read_bytes()
