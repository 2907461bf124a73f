"""Each command as a function: files in, results out. `tables.Source` says what to read."""

from termwise.workflows.analysing import audit, compare, evaluate, terms
from termwise.workflows.predicting import Extras, predict, prediction_columns
from termwise.workflows.reading import load_classifier
from termwise.workflows.training import train
from termwise.workflows.vectorizing import vectorize

__all__ = [
    "Extras",
    "audit",
    "compare",
    "evaluate",
    "load_classifier",
    "predict",
    "prediction_columns",
    "terms",
    "train",
    "vectorize",
]
