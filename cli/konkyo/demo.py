"""Takes the bundled sample through every step, as a project of its own."""

import shutil
from collections.abc import Callable
from pathlib import Path

from konkyo.steps.organizing import organize
from konkyo.steps.pairing import filter_and_pair
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.grading import Answer
from konkyo_corpus.project import Project
from konkyo_corpus.records.files import read_records
from konkyo_pipeline.filters.report import Funnel
from konkyo_pipeline.knowledge.organizing import Knowledge
from konkyo_pipeline.models.load import Entailment, load_entailment
from konkyo_pipeline.pairing import Round
from konkyo_server.db import opened
from konkyo_server.services.campaigns.creation import create_campaign
from konkyo_server.services.campaigns.lifecycle import campaign_statuses
from konkyo_server.services.crowd.simulation import simulate

SAMPLE = Path(__file__).with_name("sample")
OPEN_CAMPAIGN, SIMULATED_CAMPAIGN = "demo", "simulated"

_MARKER = ".konkyo-demo"
_PAIRS = 300
_STATEMENTS = 40


def build_demo(
    project: Project, on_filtered: Callable[[Funnel], None] = lambda funnel: None
) -> tuple[Round, Knowledge]:
    """Filter and pair the sample, open two campaigns, and organise it.

    Running it again keeps the campaigns and the answers given in them.
    """
    sample = _claim(project)
    _, pairs = filter_and_pair(
        project, [sample / "reviews.csv"], on_filtered, group_column="hotel", sample=_PAIRS
    )
    model = load_entailment(project)
    present = {campaign.name for campaign in campaign_statuses(project)}
    for name in (OPEN_CAMPAIGN, SIMULATED_CAMPAIGN):
        if name not in present:
            simulated = name == SIMULATED_CAMPAIGN
            checks = sample / "checks.jsonl"
            create_campaign(
                project, name, pairs.path, checks, recut_checks=True, simulated=simulated
            )
            if simulated:
                _answer_like(model, project, pairs.path)
    return pairs, organize(project, top=_STATEMENTS)


def _claim(project: Project) -> Path:
    """Mark the folder as a demo's and put the sample in it, unless it holds real work."""
    marker, sample = project.root / _MARKER, project.root / SAMPLE.name
    places = (project.database, project.work, project.models, project.pairs, project.knowledge)
    if not marker.exists() and (taken := [p.name for p in (*places, sample) if p.exists()]):
        raise KonkyoError(
            f"{project.root} already has {', '.join(taken)}, which the demo would change. "
            "Give it a new folder: konkyo demo DIR."
        )
    project.root.mkdir(parents=True, exist_ok=True)
    marker.touch()
    sample.mkdir(exist_ok=True)
    for file in SAMPLE.iterdir():
        if not (sample / file.name).exists():
            shutil.copyfile(file, sample / file.name)
    return sample


def _answer_like(model: Entailment, project: Project, pairs: Path) -> None:
    """Fill the simulated campaign with the model's answers, and slips."""
    records = read_records(pairs).records
    answers = {
        record.sentences: Answer(prediction.label, tuple(prediction.rationale or ()))
        for record, prediction in zip(records, model.predict(records), strict=True)
    }
    with opened(project) as engine:
        simulate(
            engine,
            SIMULATED_CAMPAIGN,
            lambda question: answers[question["premise"], question["hypothesis"]],
        )
