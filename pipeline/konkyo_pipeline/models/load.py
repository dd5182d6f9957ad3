"""Opens the models that a project uses."""

from konkyo_corpus.project import Project
from konkyo_pipeline.models.cache import cached
from konkyo_pipeline.models.encoder import Encoder, prepare_encoder
from konkyo_pipeline.models.hub import DEFAULT_ENCODER, identity, locate

__all__ = ["Encoder", "load_encoder"]


def load_encoder(
    project: Project, name: str | None = None, layers: int | None = None, threads: int | None = None
) -> Encoder:
    """A pre-trained encoder, by hub name or folder, optionally only its first `layers`."""
    located = locate(project, name) if name else DEFAULT_ENCODER
    folder = cached(
        "encoder",
        [identity(located), layers],
        f"Converting {located} to ONNX.",
        lambda draft: prepare_encoder(located, layers, draft),
    )
    return Encoder(folder, threads)
