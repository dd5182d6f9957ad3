"""The argument parser's public names. They stand apart because importing them loads torch."""

from konkyo_pipeline.argumentation.evaluation.report import evaluate_parser
from konkyo_pipeline.argumentation.parsing import parse_file
from konkyo_pipeline.argumentation.training.experiments import run_experiment
from konkyo_pipeline.argumentation.training.reproduction import reproduce_tables
from konkyo_pipeline.argumentation.training.trainer import train_parser

__all__ = ["evaluate_parser", "parse_file", "reproduce_tables", "run_experiment", "train_parser"]
