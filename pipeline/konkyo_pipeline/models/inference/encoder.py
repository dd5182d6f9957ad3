"""A pre-trained encoder's token vectors, from which the ranker makes sentence vectors."""

from collections.abc import Iterator, Sequence

import numpy as np

from konkyo_corpus.features import unit_rows
from konkyo_pipeline.models.arrays import Floats, Ints
from konkyo_pipeline.models.inference.runtime import StoredModel
from konkyo_pipeline.models.pieces import Input, parts


class Encoder(StoredModel):
    @property
    def width(self) -> int:
        return int(self.card.settings["width"])

    @property
    def vocabulary_size(self) -> int:
        return self.splitter.size

    def token_ids(self, texts: Sequence[str]) -> list[list[int]]:
        """Each text's ids, without special tokens. This runs no network."""
        return [self.splitter.ids(text) for text in texts]

    def token_vectors(self, texts: Sequence[str]) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Yield batches, in any order, of text indices, their ids and a vector for each id.

        Special tokens are left out. A text longer than the window comes as several rows with
        the same index, and an empty one not at all.
        """
        splitter = self.splitter
        owners, inputs = [], []
        for index, ids in enumerate(self.token_ids(texts)):
            for part in parts(ids, splitter.room) if ids else ():
                owners.append(index)
                inputs.append(Input(splitter.opening + part + splitter.closing))
        owner_of = np.array(owners, np.int64)
        inner = slice(len(splitter.opening), -len(splitter.closing) or None)
        for rows, batch_ids, vectors in self.run(inputs):
            yield owner_of[rows], batch_ids[:, inner], vectors[:, inner]

    def mean_vectors(self, texts: Sequence[str]) -> Floats:
        """The mean of each text's token vectors, at unit length."""
        sums = np.zeros((len(texts), self.width), np.float32)
        for rows, _, vectors in self.token_vectors(texts):
            np.add.at(sums, rows, vectors.sum(axis=1))
        return unit_rows(sums)
