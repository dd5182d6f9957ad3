"""The public Python names. `konkyo` itself offers them, loading this module on first use."""

from konkyo.campaigns import stage_items
from konkyo.status import project_status
from konkyo.steps.organizing import organize
from konkyo.steps.pairing import explain, filter_reviews, kept, pair_append, pair_base
from konkyo.steps.suggesting import suggest
from konkyo.steps.training import evaluate, train_entailment, train_filters, train_task
from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.project import Project
from konkyo_corpus.records import Record
from konkyo_corpus.records.files import read_records, write_jsonl
from konkyo_corpus.records.options import ReadOptions
from konkyo_corpus.release.folder import read_release
from konkyo_corpus.tasks import task_kind
from konkyo_corpus.text import normalise
from konkyo_pipeline.filters.results import dropped
from konkyo_pipeline.models.evaluation.run import predict
from konkyo_pipeline.models.load import load_entailment, load_filters, load_model
from konkyo_pipeline.pairing.tracing import trace
from konkyo_server.services.adjudication.sheets import decide_from_file, review_queue
from konkyo_server.services.campaigns.creation import add_to_campaign, create_campaign
from konkyo_server.services.campaigns.planning import plan_campaign
from konkyo_server.services.release.importing import import_files
from konkyo_server.services.release.releasing import audit, export_release

__all__ = [
    "KonkyoError",
    "Project",
    "ReadOptions",
    "Record",
    "add_to_campaign",
    "audit",
    "create_campaign",
    "decide_from_file",
    "dropped",
    "evaluate",
    "explain",
    "export_release",
    "filter_reviews",
    "import_files",
    "kept",
    "load_entailment",
    "load_filters",
    "load_model",
    "normalise",
    "organize",
    "pair_append",
    "pair_base",
    "plan_campaign",
    "predict",
    "project_status",
    "read_records",
    "read_release",
    "review_queue",
    "stage_items",
    "suggest",
    "task_kind",
    "trace",
    "train_entailment",
    "train_filters",
    "train_task",
    "write_jsonl",
]
