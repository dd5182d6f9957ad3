"""A run's weights, optimiser state and step, in one safetensors file."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from konkyo_corpus.atomic import atomic_file
from konkyo_corpus.errors import KonkyoError


def _parameters(optimiser: torch.optim.Optimizer) -> list[torch.Tensor]:
    return [parameter for group in optimiser.param_groups for parameter in group["params"]]


def save_checkpoint(path: Path, optimiser: torch.optim.Optimizer, step: int) -> None:
    tensors = {"step": torch.tensor(step)}
    for index, parameter in enumerate(_parameters(optimiser)):
        parts = {"weight": parameter, **optimiser.state[parameter]}
        tensors |= {f"{index}.{name}": tensor.detach() for name, tensor in parts.items()}
    with atomic_file(path) as draft:
        save_file(tensors, draft)


@torch.no_grad()
def restore_checkpoint(path: Path, optimiser: torch.optim.Optimizer) -> int:
    """Load what was saved, and return the number of steps done: 0 if there is no file."""
    if not path.exists():
        return 0
    try:
        tensors = load_file(path)
    except SafetensorError as error:
        raise KonkyoError(f"{path} is damaged ({error}). Delete it to start again.") from None
    step = int(tensors.pop("step"))
    state: dict[int, dict[str, torch.Tensor]] = {}
    for key, tensor in tensors.items():
        number, name = key.split(".")
        state.setdefault(int(number), {})[name] = tensor
    for index, parameter in enumerate(_parameters(optimiser)):
        parameter.copy_(state[index].pop("weight"))
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return step
