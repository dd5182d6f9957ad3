"""Word vectors of a frozen encoder, computed once and kept."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from konkyo_corpus.atomic import atomic_file
from konkyo_corpus.digests import digest, files_digest
from konkyo_corpus.project import Project
from konkyo_pipeline.argumentation.network.glove import Glove
from konkyo_pipeline.argumentation.network.language import ENGLISH_ENCODER
from konkyo_pipeline.argumentation.network.pieces import plain_text
from konkyo_pipeline.argumentation.network.quantised import Quantised
from konkyo_pipeline.argumentation.units import Unit
from konkyo_pipeline.models.device import has_gpu
from konkyo_pipeline.models.hub import identity, locate
from konkyo_pipeline.models.network.checkpoint import writing_tensors
from konkyo_pipeline.progress import progress

Encoder = Callable[[Sequence[Unit]], list[Tensor]]

_UNITS_IN_A_SHARD = 128
_RECIPE = 1
"""How words become vectors. Saved models depend on it, so a new recipe must keep this one."""


def unit_digest(unit: Unit) -> str:
    """The same for any two units with the same words, whatever their annotation."""
    return digest(plain_text(unit))


@dataclass(frozen=True)
class Features:
    """An encoder, opened only when a unit is not in the cache."""

    located: str
    """A hub name, or the absolute path of a folder or a GloVe file."""
    layers: int
    cache: Path

    @classmethod
    def open(cls, project: Project, name: str, layers: int) -> "Features":
        file = Path(name).expanduser()
        located = str(file.resolve()) if file.is_file() else locate(project, name)
        return cls(located, layers, project.work / "argument" / "features")

    @property
    def is_glove(self) -> bool:
        return Path(self.located).is_file()

    @cached_property
    def fingerprint(self) -> str:
        source = files_digest([Path(self.located)]) if self.is_glove else identity(self.located)
        return digest([_RECIPE, source, self.layers])

    @cached_property
    def _encoder(self) -> Encoder:
        if self.is_glove:
            return Glove(Path(self.located))
        from konkyo_pipeline.argumentation.network.encoders import Transformer

        return Transformer(self.located, self.layers)

    def for_parsing(self) -> Encoder:
        """The quickest way to vectors that are used once.

        Only the English default is quantised: it is the one whose loss from that is measured.
        """
        if self.located == ENGLISH_ENCODER and not has_gpu():
            return Quantised(self.located, self.layers, self.fingerprint)
        return self.compute

    @torch.no_grad()
    def compute(self, units: Sequence[Unit]) -> list[Tensor]:
        """One row for each word, in half precision as in the cache, which is left alone."""
        return [vectors.half().cpu() for vectors in self._encoder(units)]

    def vectors(self, units: Sequence[Unit]) -> list[Tensor]:
        """Like `compute`, through the cache. An interrupted call resumes."""
        folder = self.cache / self.fingerprint
        keys = list(map(unit_digest, units))
        wanted = dict(zip(keys, units, strict=True))
        found = _read_shards(folder, set(wanted))
        missing = sorted(wanted.keys() - found, key=lambda key: (len(wanted[key].words), key))
        with progress("Encoding", sum(len(wanted[key].words) for key in missing)) as advance:
            for start in range(0, len(missing), _UNITS_IN_A_SHARD):
                names = missing[start : start + _UNITS_IN_A_SHARD]
                shard = dict(zip(names, self.compute([wanted[n] for n in names]), strict=True))
                path = folder / f"{secrets.token_hex(8)}.safetensors"
                with atomic_file(path) as draft, writing_tensors(path):
                    save_file(shard, draft)
                found |= shard
                advance(sum(map(len, shard.values())))
        return [found[key] for key in keys]


def _read_shards(folder: Path, keys: set[str]) -> dict[str, Tensor]:
    found: dict[str, Tensor] = {}
    for path in sorted(folder.glob("*.safetensors")):
        try:
            with safe_open(path, "pt") as shard:
                found |= {key: shard.get_tensor(key) for key in keys.intersection(shard.keys())}
        except SafetensorError:
            path.unlink()
    return found
