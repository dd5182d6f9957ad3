"""The processes that train together: one, or as many as `torchrun` started."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
import torch.distributed as distributed

from konkyo_corpus.errors import KonkyoError
from konkyo_pipeline.models.device import has_gpu

# The others wait while the leader reads the reviews, downloads an encoder or learns a vocabulary.
_PATIENCE = timedelta(hours=12)


@dataclass(frozen=True)
class ProcessGroup:
    rank: int
    size: int
    device: torch.device

    @property
    def leads(self) -> bool:
        """Whether this is the process that writes the files and reports."""
        return self.rank == 0

    @property
    def launched(self) -> bool:
        return distributed.is_initialized()

    def total(self, counts: list[int]) -> list[int]:
        """Sum over the processes. It returns once all have called it."""
        summed = torch.tensor(counts)
        if self.launched:
            distributed.all_reduce(summed)
        return summed.tolist()

    def wait_for_all(self) -> None:
        self.total([0])


@contextmanager
def join_group() -> Iterator[ProcessGroup]:
    device = torch.device("cpu")
    if has_gpu():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        if device.index >= (count := torch.cuda.device_count()):
            raise KonkyoError(f"There are more processes than GPUs. Use --nproc-per-node {count}.")
        torch.cuda.set_device(device)
    if not distributed.is_torchelastic_launched():
        yield ProcessGroup(0, 1, device)
        return
    distributed.init_process_group("cpu:gloo,cuda:nccl" if has_gpu() else "gloo", timeout=_PATIENCE)
    try:
        yield ProcessGroup(distributed.get_rank(), distributed.get_world_size(), device)
    finally:
        distributed.destroy_process_group()
