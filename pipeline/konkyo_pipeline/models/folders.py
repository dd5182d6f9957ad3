"""Where a project keeps the model of each task kind."""

from pathlib import Path

from konkyo_corpus.project import Project
from konkyo_corpus.tasks import FEATURE, POLARITY, TaskKind
from konkyo_pipeline.models.card import FILTERS_NAME

_OTHER_MODELS = (FILTERS_NAME, "argument", "pretrained")


def model_folder(project: Project, kind: TaskKind) -> Path:
    """`models/KIND`. The two filters share a folder, and no kind takes another model's."""
    if kind in (FEATURE, POLARITY):
        return project.models / FILTERS_NAME
    is_taken = kind.name.lower() in _OTHER_MODELS
    return project.models / (f"{kind.name}.task" if is_taken else kind.name)
