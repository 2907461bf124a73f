"""`termwise vectorize`."""

from argparse import Namespace

import termwise
from termwise.cli import arguments, inputs, outputs, printing
from termwise.errors import InputError

SUMMARY = "write the matrix and its feature names, for other tools"
EXAMPLES = ["reviews.csv -o reviews.npz --ngrams 1-2 --min-df 2"]

_ANALYZERS = "word", "char", "char_wb"


def add_arguments(command: arguments.Arguments) -> None:
    command.add("-o --output", "FILE", ".npz or .svm", required=True)
    command.add("--scheme", "NAME", f"counts, or {arguments.SCHEME} (default: tfidf)")
    command.add("--save", "FILE", "save the fitted vectorizer")
    command.add("--use", "FILE", "use a saved one, to get the same columns")
    arguments.add_data(command)
    arguments.add_terms(command).add("--analyzer", None, "default: word", choices=_ANALYZERS)


def run(options: Namespace) -> None:
    from sklearn.pipeline import make_pipeline

    from termwise.workflows.vectorizing import load_vectorizer, names_path, vectorize

    path, names = options.output, str(names_path(options.output))
    outputs.check(options, path, names, options.save)
    estimator = inputs.vectorizer(options)
    if options.use:
        if options.scheme or estimator.get_params() != termwise.CountVectorizer().get_params():
            raise InputError("--use takes its terms and scheme from the file: drop those options.")
        estimator = load_vectorizer(options.use)
    elif options.scheme != "counts":
        estimator = make_pipeline(estimator, termwise.TermWeighter(options.scheme or "tfidf"))
    rows, width = vectorize(estimator, inputs.source(options), path, fit=not options.use).shape
    if options.save:
        termwise.save(estimator, options.save)
    result = {"rows": rows, "features": width, "matrix": path, "names": names}
    text = f"Wrote {rows:,} rows of {width:,} features to {path}, and their names to {names}."
    printing.show(options, result, lambda: printing.line(text))
