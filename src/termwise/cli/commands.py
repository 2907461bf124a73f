"""Each command: from its options to a call, and from the result to the screen."""

import os
from argparse import Namespace
from dataclasses import asdict, fields, replace
from typing import Any

from sklearn.pipeline import make_pipeline

import termwise
from termwise import workflows
from termwise.cli import printing
from termwise.tables import InputError, Source, check_output, open_writer, replacing
from termwise.tables.writers.formats import JSON_STREAM
from termwise.workflows.analysing import for_review
from termwise.workflows.reading import source_for
from termwise.workflows.vectorizing import load_vectorizer, names_path


def _given(options: Namespace, names: Any) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name, None)) is not None}


def _source(options: Namespace) -> Source:
    return Source(options.data, **_given(options, (field.name for field in fields(Source))))


def _configured(estimator: Any, options: Namespace) -> Any:
    reading = {field.name for field in fields(Source)}
    return estimator.set_params(**_given(options, set(estimator.get_params()) - reading))


def _check_outputs(options: Namespace, *outputs: Any) -> None:
    """Refuse, before any long work, an output that cannot be written or is one of the inputs."""
    others = _given(options, ["model", "use"]).values()
    inputs = [*options.data, *others, *(getattr(options, "test", None) or ())]
    paths = [output for output in outputs if output is not None]
    for path in paths:
        check_output(path, inputs)
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise InputError("Two outputs would go to one file: give each a name of its own.")


def _file(output: str | None) -> str | None:
    """Return the file that rows go to, or None for standard output."""
    return None if output == "-" else output


def _write_page(path: str, page: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(page, "utf-8")


def _model_and_source(options: Namespace) -> tuple[Any, Source]:
    model, source = workflows.load_classifier(options.model), _source(options)
    return model, source if options.text else source_for(model, source)


def train(options: Namespace) -> None:
    model = _configured(termwise.TextClassifier(), options)
    model = workflows.train(
        _source(options), options.output, model, stream=options.stream, scheduler=options.scheduler
    )
    result = {
        "model": options.output,
        "classes": model.classes_.tolist(),
        "held_out": model.held_out_,
    }
    if options.json:
        printing.as_json(result)
    else:
        printing.training(result)


def predict(options: Namespace) -> None:
    _check_outputs(options, _file(options.output))
    extras = workflows.Extras(options.top, options.reasons, options.precision)
    to_screen = not _file(options.output)
    output = JSON_STREAM if to_screen and options.json else options.output
    rows = workflows.predict(
        *_model_and_source(options), output, extras, scheduler=options.scheduler
    )
    if options.json and not to_screen:
        printing.as_json({"output": output, "rows": rows})


def evaluate(options: Namespace) -> None:
    _check_outputs(options, options.report)
    result = workflows.evaluate(*_model_and_source(options))
    if options.report:
        title = f"{options.model} on {', '.join(options.data[:3])}"
        _write_page(options.report, termwise.report.evaluation_page(result, title))
    if options.json:
        printing.as_json(asdict(result))
    else:
        printing.evaluation(result)


def compare(options: Namespace) -> None:
    _check_outputs(options, options.report)
    source, lists = _source(options), _given(options, ["schemes", "learners"])
    trials = workflows.compare(
        source,
        replace(source, paths=options.test, group=None) if options.test else None,
        model=_configured(termwise.TextClassifier(), options),
        n_folds=options.n_folds,
        **{key: ",".join(names).split(",") for key, names in lists.items()},
    )
    if options.report:
        title = f"Schemes and learners on {', '.join(options.data[:3])}"
        _write_page(options.report, termwise.report.comparison_page(trials, title))
    if options.json:
        printing.as_json({"trials": list(map(asdict, trials))})
    else:
        printing.trials(trials)


def audit(options: Namespace) -> None:
    _check_outputs(options, _file(options.output))
    model = _configured(termwise.TextClassifier(), options)
    suspects, conflicts = workflows.audit(_source(options), model=model, n_folds=options.n_folds)
    if _file(options.output) or (options.output and not options.json):
        with open_writer(options.output) as writer:
            writer.write(for_review(suspects[: options.top], conflicts))
    if options.json:
        printing.as_json(
            {"suspects": suspects[: options.top].to_pylist(), "conflicts": conflicts.to_pylist()}
        )
    elif options.output != "-":
        printing.audit(suspects, conflicts, 20 if options.top is None else options.top)


def terms(options: Namespace) -> None:
    vectorizer = _configured(termwise.CountVectorizer(), options)
    rows = workflows.terms(
        _source(options),
        options.term or (),
        n=options.top,
        scheme=options.scheme,
        vectorizer=vectorizer,
    )
    if options.json:
        printing.as_json({"terms": list(map(asdict, rows))})
    else:
        printing.terms(rows, options.scheme)


def explain(options: Namespace) -> None:
    model = workflows.load_classifier(options.model)
    labels = {str(label): label for label in model.classes_.tolist()}
    wanted = (labels.get(given, given) for given in (options.label, options.against))
    found = model.explain(options.texts, *wanted)
    if options.json:
        printing.as_json(asdict(found))
    else:
        printing.explanation(found, options.top)


def vectorize(options: Namespace) -> None:
    _check_outputs(options, options.output, names_path(options.output), options.save)
    estimator = _configured(termwise.CountVectorizer(), options)
    if options.use:
        if options.scheme or estimator.get_params() != termwise.CountVectorizer().get_params():
            raise InputError("--use takes its terms and scheme from the file: drop those options.")
        estimator = load_vectorizer(options.use)
    elif options.scheme != "counts":
        estimator = make_pipeline(estimator, termwise.TermWeighter(options.scheme or "tfidf"))
    rows, features = workflows.vectorize(
        estimator, _source(options), options.output, not options.use
    ).shape
    if options.save:
        termwise.save(estimator, options.save)
    result = {
        "rows": rows,
        "features": features,
        "matrix": options.output,
        "names": str(names_path(options.output)),
    }
    line = "Wrote {rows:,} rows of {features:,} features to {matrix}, and their names to {names}."
    if options.json:
        printing.as_json(result)
    else:
        printing.line(line.format(**result))


def warmup(options: Namespace) -> None:
    termwise.warmup()
    if options.json:
        printing.as_json({"ready": True})
    else:
        printing.line("The kernels are ready.")
