"""Filling the templates."""

import re
from collections.abc import Sequence
from typing import Any

import jinja2

from termwise.assess import Evaluation, Trial
from termwise.assess.mistakes import Mistake
from termwise.tables import visible

_EXCERPT = 700
_MATRIX_CLASSES = 30
_SPACED_LETTER = r"[^\W\u0e00-\U0010ffff]"


def _pattern(term: str) -> str:
    """Match a term as it may stand in a text: in any case, and with anything between its words."""
    body = r"\W{0,3}".join(map(re.escape, term.split(" ")))
    before = f"(?<!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, term) else ""
    return before + body + (f"(?!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, term[-1]) else "")


def highlighted(mistake: Mistake) -> list[tuple[str, str]]:
    """Cut an excerpt of the text into pieces, each "misleading", "helping" or "" for neither."""
    terms = [(term, "misleading") for term in mistake.misleading]
    terms += [(term, "helping") for term in mistake.helping]
    terms.sort(key=lambda item: -len(item[0]))
    pattern = re.compile(
        "|".join(f"({_pattern(term)})" for term, _ in terms) or "(?!)", re.IGNORECASE
    )
    first = pattern.search(mistake.text)
    start = 0 if first is None or first.end() < _EXCERPT else first.start() - _EXCERPT // 4
    text = mistake.text[start : start + _EXCERPT]
    pieces, done = [("…" * (start > 0), "")], 0
    for found in pattern.finditer(text):
        pieces += [
            (text[done : found.start()], ""),
            (found[0], terms[(found.lastindex or 1) - 1][1]),
        ]
        done = found.end()
    return [*pieces, (text[done:] + "…" * (start + _EXCERPT < len(mistake.text)), "")]


def _render(template: str, **values: Any) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("termwise.report", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["percent"] = lambda share: "–" if share is None else f"{share:.1%}"
    pages.filters["thousands"] = "{:,}".format
    return visible(pages.get_template(template).render(highlighted=highlighted, **values), "\n\t\r")


def evaluation_page(evaluation: Evaluation, title: str = "Evaluation") -> str:
    """Show scores, the confusion matrix, each class's top terms and the worst mistakes."""
    largest = sorted(evaluation.classes, key=lambda label: -evaluation.classes[label].support)
    shown = sorted(largest[:_MATRIX_CLASSES])
    return _render("evaluation.html", title=title, result=evaluation, matrix_classes=shown)


def comparison_page(trials: Sequence[Trial], title: str = "Comparison") -> str:
    """Show each trial's score with its interval, and its time."""
    low, high = min(trial.low for trial in trials), max(trial.high for trial in trials)

    def place(score: float) -> float:
        return round(100 * (score - low) / (high - low), 1) if high > low else 50.0

    return _render("comparison.html", title=title, trials=trials, place=place, low=low, high=high)
