"""Whether there is a GPU. An empty CUDA_VISIBLE_DEVICES hides it."""

import os
import shutil
from functools import cache


@cache
def has_gpu() -> bool:
    """Whether torch can use an NVIDIA GPU. Where there is no driver, torch is not imported."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") == "" or not shutil.which("nvidia-smi"):
        return False
    import torch

    return torch.cuda.is_available()


def device_name() -> str:
    """The torch device to work on."""
    return "cuda" if has_gpu() else "cpu"
