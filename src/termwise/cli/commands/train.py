"""`termwise train`."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from termwise.cli import arguments, inputs, outputs, printing

if TYPE_CHECKING:
    from termwise import TextClassifier

SUMMARY = "fit a classifier, save it, and print a held-out score"
EXAMPLES = [
    "reviews.csv -o reviews.termwise",
    "tickets.xlsx --text subject --text body --label queue -o tickets.termwise",
    "reviews.csv --corrections suspects.xlsx -o reviews.termwise",
    "huge.jsonl.gz --stream -o huge.termwise",
    "few.csv --encoder Xenova/all-MiniLM-L6-v2 -o few.termwise",
]


def add_arguments(command: arguments.Arguments) -> None:
    command.add("-o --output", "MODEL", "the file to write", required=True)
    command.add("--corrections", "FILE", "what audit wrote, after you have edited it")
    command.flag("--stream", "use bounded memory, and the disk")
    arguments.add_scheduler(command)
    arguments.add_data(command, with_groups=True)
    arguments.add_classifier(command)


def run(options: Namespace) -> None:
    from termwise import workflows

    outputs.check(options, options.output)
    model, path = inputs.classifier(options), options.output
    model = workflows.train(
        inputs.source(options),
        path,
        model,
        stream=options.stream,
        scheduler=options.scheduler,
        corrections=options.corrections,
    )
    result = {
        "model": path,
        "classes": model.classes_.tolist(),
        "held_out": model.held_out_,
        "settings": model.model_.notes["settings"],
        "corrected_rows": model.model_.notes.get("corrected_rows", 0),
    }
    if model.encoder is not None:
        result["encoder_share"] = model.model_.notes["encoder_share"]
    printing.show(options, result, lambda: _print(model, path))


def _print(model: TextClassifier, path: str) -> None:
    printing.line(f"Saved a classifier of {len(model.classes_):,} classes to {path}.")
    _print_settings(model)
    if model.encoder is not None:
        share = model.model_.notes["encoder_share"]
        outcome = f"has {share:.0%} of the score" if share else "is left out, as it added nothing"
        printing.line(f"The encoder {outcome}.")
    if model.held_out_["rows"]:
        scores = "Held-out accuracy {accuracy:.3f}, macro-F1 {macro_f1:.3f}, on {rows:,} rows."
        printing.line(scores.format_map(model.held_out_))
    else:
        printing.line("There were too few different texts to hold any out, so there is no score.")
    if n_corrected := model.model_.notes.get("corrected_rows"):
        printing.line(
            f"Rows with corrected labels: {n_corrected:,}. Held-out scores give no credit for them: "
            "to measure the gain, run evaluate --baseline on other rows."
        )


def _print_settings(model: TextClassifier) -> None:
    """Say what was chosen for each text column, and why characters are off if an option did that."""
    names = model.model_.names or ()
    by_column = {own["column"]: own for own in model.model_.notes["settings"]}
    total = sum(own["share"] for own in by_column.values())
    for column, name in enumerate(names):
        if (own := by_column.get(column)) is None:
            printing.line(f'Column "{name}" is left out, as it added nothing.')
            continue
        words, characters = (
            _ngrams("word", own["ngram_range"]),
            _ngrams("character", own["char_ngram_range"]),
        )
        share = f", {own['share'] / total:.0%} of the score" if len(by_column) > 1 else ""
        printing.line(
            f'Column "{name}": {words} and {characters}, scheme {own["scheme"]}, '
            f"learner {own['learner']}{share}."
        )
    causes = {"--ngrams": model.ngram_range != "auto", "--stop-words": model.stop_words is not None}
    if model.char_ngram_range == "auto" and any(causes.values()):
        printing.line(
            f"Characters are off because of {' and '.join(filter(causes.get, causes))}. They often "
            "help: add --char-ngrams 3-5, or 1-2 for Chinese, Japanese and Korean."
        )


def _ngrams(unit: str, lengths: tuple[int, int] | None) -> str:
    if lengths is None:
        return f"no {unit}s"
    return f"{unit} {'-'.join(map(str, dict.fromkeys(lengths)))}-grams"
