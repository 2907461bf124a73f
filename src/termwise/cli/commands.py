"""Each command: from its options to a call of `workflows`, and from the result to the screen."""

import os
from argparse import Namespace
from collections.abc import Callable, Iterable
from dataclasses import asdict, fields, replace
from typing import Any, TypeVar

from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline

import termwise
from termwise import CountVectorizer, TextClassifier, workflows
from termwise.cli import printing
from termwise.errors import InputError
from termwise.tables import Source, open_writer
from termwise.tables.writers.atomic import atomic_output, check_output
from termwise.tables.writers.formats import JSON_STREAM
from termwise.workflows.analysing import review_table
from termwise.workflows.reading import source_for
from termwise.workflows.vectorizing import load_vectorizer, names_path

Estimator = TypeVar("Estimator", bound=BaseEstimator)
_SOURCE_FIELDS = {field.name for field in fields(Source)}


def _given(options: Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Return those of the named options that the command has and the user set."""
    return {name: value for name in names if (value := getattr(options, name, None)) is not None}


def _source(options: Namespace) -> Source:
    return Source(options.data, **_given(options, _SOURCE_FIELDS))


def _configured(estimator: Estimator, options: Namespace) -> Estimator:
    """Set the parameters that have an option. `encoding` and the like are for the files instead."""
    return estimator.set_params(**_given(options, estimator.get_params().keys() - _SOURCE_FIELDS))


def _model_and_source(options: Namespace) -> tuple[TextClassifier, Source]:
    model, source = workflows.load_classifier(options.model), _source(options)
    return model, source if options.text else source_for(model, source)


def _check_outputs(options: Namespace, *outputs: str | None) -> None:
    """Refuse, before any long work, an output that cannot be written or is one of the inputs."""
    models = _given(options, ["model", "use"]).values()
    inputs = [*options.data, *models, *(getattr(options, "test", None) or ())]
    paths = [output for output in outputs if output is not None]
    for path in paths:
        check_output(path, inputs)
    if len({os.path.realpath(path) for path in paths}) < len(paths):
        raise InputError("Two outputs would go to one file: give each a name of its own.")


def _output_file(options: Namespace) -> str | None:
    """Return the file that rows go to, or None for standard output."""
    return None if options.output == "-" else options.output


def _write_page(path: str, page: str) -> None:
    with atomic_output(path) as temporary:
        temporary.write_text(page, "utf-8")


def _show(options: Namespace, result: dict[str, Any], print_text: Callable[[], None]) -> None:
    """Print the result as JSON under --json, and otherwise for a person to read."""
    if options.json:
        printing.as_json(result)
    else:
        print_text()


def train(options: Namespace) -> None:
    model, path = _configured(TextClassifier(), options), options.output
    model = workflows.train(
        _source(options), path, model, stream=options.stream, scheduler=options.scheduler
    )
    result = {"model": path, "classes": model.classes_.tolist(), "held_out": model.held_out_}
    _show(options, result, lambda: printing.training(model, path))


def predict(options: Namespace) -> None:
    file = _output_file(options)
    _check_outputs(options, file)
    extras = workflows.Extras(options.top, options.reasons, options.precision)
    output = JSON_STREAM if options.json and not file else file
    model, source = _model_and_source(options)
    n_rows = workflows.predict(model, source, output, extras, scheduler=options.scheduler)
    if options.json and file:
        printing.as_json({"output": file, "rows": n_rows})


def evaluate(options: Namespace) -> None:
    _check_outputs(options, options.report)
    result = workflows.evaluate(*_model_and_source(options))
    if options.report:
        title = f"{options.model} on {', '.join(options.data[:3])}"
        _write_page(options.report, termwise.report.evaluation_page(result, title))
    _show(options, asdict(result), lambda: printing.evaluation(result))


def compare(options: Namespace) -> None:
    _check_outputs(options, options.report)
    source, model = _source(options), _configured(TextClassifier(), options)
    test = replace(source, paths=options.test, group=None) if options.test else None
    repeated = _given(options, ["schemes", "learners"])
    names = {option: ",".join(values).split(",") for option, values in repeated.items()}
    trials = workflows.compare(source, test, model=model, n_folds=options.folds, **names)
    if options.report:
        title = f"Schemes and learners on {', '.join(options.data[:3])}"
        _write_page(options.report, termwise.report.comparison_page(trials, title))
    _show(options, {"trials": list(map(asdict, trials))}, lambda: printing.trials(trials))


def audit(options: Namespace) -> None:
    file = _output_file(options)
    _check_outputs(options, file)
    model = _configured(TextClassifier(), options)
    suspects, conflicts = workflows.audit(_source(options), model=model, n_folds=options.folds)
    top = suspects[: options.top]
    prints_rows = options.output == "-" and not options.json
    if file or prints_rows:
        with open_writer(file) as writer:
            writer.write(review_table(top, conflicts))
    if not prints_rows:
        result = {"suspects": top.to_pylist(), "conflicts": conflicts.to_pylist()}
        limit = 20 if options.top is None else options.top
        _show(options, result, lambda: printing.audit(suspects, conflicts, limit))


def terms(options: Namespace) -> None:
    vectorizer, scheme = _configured(CountVectorizer(), options), options.scheme
    rows = workflows.terms(
        _source(options), options.term or (), n=options.top, scheme=scheme, vectorizer=vectorizer
    )
    _show(options, {"terms": list(map(asdict, rows))}, lambda: printing.terms(rows, scheme))


def explain(options: Namespace) -> None:
    model = workflows.load_classifier(options.model)
    by_spelling = {str(label): label for label in model.classes_.tolist()}
    label, against = (by_spelling.get(given, given) for given in (options.label, options.against))
    found = model.explain(options.texts, label, against)
    _show(options, asdict(found), lambda: printing.explanation(found, options.top))


def vectorize(options: Namespace) -> None:
    path, names = options.output, str(names_path(options.output))
    _check_outputs(options, path, names, options.save)
    estimator = _configured(CountVectorizer(), options)
    if options.use:
        if options.scheme or estimator.get_params() != CountVectorizer().get_params():
            raise InputError("--use takes its terms and scheme from the file: drop those options.")
        estimator = load_vectorizer(options.use)
    elif options.scheme != "counts":
        estimator = make_pipeline(estimator, termwise.TermWeighter(options.scheme or "tfidf"))
    rows, width = workflows.vectorize(estimator, _source(options), path, fit=not options.use).shape
    if options.save:
        termwise.save(estimator, options.save)
    result = {"rows": rows, "features": width, "matrix": path, "names": names}
    text = f"Wrote {rows:,} rows of {width:,} features to {path}, and their names to {names}."
    _show(options, result, lambda: printing.line(text))


def warmup(options: Namespace) -> None:
    termwise.warmup()
    _show(options, {"ready": True}, lambda: printing.line("The kernels are ready."))
