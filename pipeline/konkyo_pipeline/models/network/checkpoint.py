"""Saves and restores a training run, in safetensors, so that a killed one can go on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from konkyo_corpus.atomic import atomic_file

logger = logging.getLogger(__name__)

_ADAM_STATE = ("step", "exp_avg", "exp_avg_sq")


def save_checkpoint(path: Path, optimiser: torch.optim.Optimizer, step: int) -> None:
    """Write the parameters that an Adam optimiser trains, its state, and the steps done."""
    tensors = {"steps": torch.tensor(step)}
    for index, parameter in enumerate(parameters_of(optimiser)):
        tensors[f"{index}.value"] = parameter.detach()
        tensors |= {f"{index}.{k}": v for k, v in optimiser.state.get(parameter, {}).items()}
    with atomic_file(path) as draft, writing_tensors(path):
        save_file(tensors, draft)


@contextmanager
def writing_tensors(path: Path) -> Iterator[None]:
    """Report a failed write, such as on a full disk, as the OSError that it is."""
    try:
        yield
    except SafetensorError as error:
        raise OSError(None, f"cannot be written ({error})", path) from None


def restore_checkpoint(path: Path, optimiser: torch.optim.Optimizer) -> int:
    """Load what `save_checkpoint` wrote and return its step, or 0 if there is nothing to load."""
    if not path.exists():
        return 0
    try:
        tensors = load_file(path)
    except SafetensorError:
        logger.warning("%s is damaged, so training starts afresh.", path)
        return 0
    state = optimiser.state_dict()
    for index, parameter in enumerate(parameters_of(optimiser)):
        parameter.data.copy_(tensors[f"{index}.value"])
        if f"{index}.step" in tensors:
            state["state"][index] = {k: tensors[f"{index}.{k}"].clone() for k in _ADAM_STATE}
    optimiser.load_state_dict(state)
    return int(tensors["steps"])


def parameters_of(optimiser: torch.optim.Optimizer) -> list[torch.Tensor]:
    return [parameter for group in optimiser.param_groups for parameter in group["params"]]
