"""Bringing the state of an older model file up to the present format, one version at a time."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from termwise.analysis.stale import stale_terms
from termwise.analysis.word_rule import WordRule
from termwise.classify.classifier import TextClassifier
from termwise.classify.features.views import ANALYSIS_PARAMETERS
from termwise.state import State
from termwise.vectorizers.count import CountVectorizer
from termwise.vectorizers.plan import AnalyzerBuilder


def _scorer(weights: Any) -> State:
    """Split the intercepts off a table of weights. Two mirrored classes had one column."""
    return {
        "coef": weights[:-1],
        "intercepts": weights[-1] if weights.ndim == 2 else np.array([-weights[-1], weights[-1]]),
    }


def _classifier_to_2(state: State) -> State:
    """Format 1 trained all text columns as one classifier, and knew only exact duplicates."""
    model, progress = state["model"], state["progress"]
    if model is None:
        return {"model": None, "columns": []}
    for view in model["views"]:
        view["least_density"] = 0.0
        vectorizer = view["vectorizer"]
        view["parameters"] = {name: vars(vectorizer)[name] for name in ANALYSIS_PARAMETERS}
        view["stop_words"] = AnalyzerBuilder.get_state(vectorizer)["stop_words"]
        view["n_features"] = getattr(vectorizer, "n_features", None)
        view["vocabulary"] = None if view["n_features"] else vectorizer.current_vocabulary().saved()
        if len(model["views"]) == 1:
            view["share"] = 1.0
    model["notes"], model["scorer"] = {}, _scorer(model["weights"])
    model["calibration"]["allows_none"] = False
    model["record"]["rival_scores"] = np.zeros(0, np.float32)
    model["training_texts"] = {
        "sketches": np.zeros((0, 32), np.uint8),
        "thresholds": np.zeros(0, np.uint8),
        "fingerprints": model["fingerprints"],
    }
    if progress is None:
        return {"model": model, "columns": []}
    progress["scorer"] = None if progress["weights"] is None else _scorer(progress["weights"])
    n_rows = len(progress["held"]["truth"])
    progress["held"]["densities"] = np.zeros(n_rows, np.float32)
    progress["held"]["clusters"] = np.arange(n_rows, dtype=np.uint64)
    return {"model": model, "columns": [{**progress, "views": model["views"]}]}


_MIGRATIONS: dict[tuple[str, int], Callable[[State], State]] = {
    ("TextClassifier", 2): _classifier_to_2,
}
"""By the estimator's name and the version that the step leads to."""


def terms_of_word_rule_1(estimators: list[Any]) -> list[str]:
    """Return the terms of a file's vocabularies that only version 1 of the word rule gives."""
    in_classifier, stale = isinstance(estimators[-1], TextClassifier), []
    for own in estimators:
        if (
            isinstance(own, CountVectorizer)
            and own.__sklearn_is_fitted__()
            and own.input != "tokens"
        ):
            terms, config = own.get_feature_names_out(), own.execution_plan().config
            if own.analyzer == "word" and isinstance(rule := own.build_tokenizer(), WordRule):
                config = replace(config, rule=rule)  # User words can take it out of the config.
            stale += stale_terms(terms, config, tidied=in_classifier and own.analyzer != "word")
    return stale


def migrated(kind: str, state: State, version: int) -> State:
    """Return an estimator's state, saved in some version, as the present one has it."""
    for (name, target), step in _MIGRATIONS.items():
        if name == kind and version < target:
            state = step(state)
    return state
