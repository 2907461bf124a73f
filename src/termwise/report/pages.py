"""Filling the templates."""

import re
from collections.abc import Sequence
from typing import Any

import jinja2

from termwise.assess import Evaluation, Trial
from termwise.assess.mistakes import Mistake
from termwise.docstrings import borrows_from
from termwise.errors import escape_controls

_EXCERPT_LENGTH = 700
_MATRIX_CLASSES = 30
_LETTER = r"[^\W\u0e00-\U0010ffff]"
"""A letter or digit below Thai in Unicode, where scripts put spaces between words."""


def _pattern(term: str) -> str:
    """Match a term as it may stand in a text: in any case, and with anything between its words."""
    body = r"\W{0,3}".join(map(re.escape, term.split(" ")))
    before = f"(?<!{_LETTER})" if re.match(_LETTER, term[0]) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, term[-1]) else ""
    return before + body + after


def highlighted(mistake: Mistake) -> list[tuple[str, str]]:
    """Cut an excerpt of the text into pieces, each "misleading", "helping" or "" for neither."""
    terms = [(term, "misleading") for term in mistake.misleading]
    terms += [(term, "helping") for term in mistake.helping]
    terms.sort(key=lambda item: -len(item[0]))
    groups = [f"({_pattern(term)})" for term, _ in terms]
    pattern = re.compile("|".join(groups) or "(?!)", re.IGNORECASE)  # The second never matches.
    start, first = 0, pattern.search(mistake.text)
    if first is not None and first.end() >= _EXCERPT_LENGTH:
        start = first.start() - _EXCERPT_LENGTH // 4
    end = start + _EXCERPT_LENGTH
    text = mistake.text[start:end]
    pieces, done = [("…" if start > 0 else "", "")], 0
    for found in pattern.finditer(text):
        _, kind = terms[(found.lastindex or 1) - 1]
        pieces += [(text[done : found.start()], ""), (found[0], kind)]
        done = found.end()
    return [*pieces, (text[done:] + ("…" if end < len(mistake.text) else ""), "")]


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
    return escape_controls(
        pages.get_template(template).render(highlighted=highlighted, **values), "\n\t\r"
    )


def evaluation_page(evaluation: Evaluation, title: str = "Evaluation") -> str:
    """Show scores, the confusion matrix, each class's top terms and the worst mistakes.

    Parameters
    ----------
    evaluation : Evaluation
        From `assess.evaluate` or `workflows.evaluate`.
    title : str, default="Evaluation"
        The page's title and heading.

    Returns
    -------
    page : str
        HTML that needs no other file and has no script. Save it as UTF-8.

    Examples
    --------
    >>> from termwise import TextClassifier
    >>> texts = ["goal in extra time", "a late goal", "rates rise again", "bank cuts rates"]
    >>> model = TextClassifier().fit(texts, ["sport", "sport", "money", "money"])
    >>> from termwise.assess import evaluate
    >>> page = evaluation_page(evaluate(model, ["what a goal"], ["sport"]), "News")
    >>> "<h1>News</h1>" in page
    True
    """
    largest = sorted(evaluation.classes, key=lambda label: -evaluation.classes[label].support)
    shown = sorted(largest[:_MATRIX_CLASSES])
    return _render("evaluation.html", title=title, result=evaluation, matrix_classes=shown)


@borrows_from(evaluation_page)
def comparison_page(trials: Sequence[Trial], title: str = "Comparison") -> str:
    """Show each trial's score with its interval, and its time.

    Parameters
    ----------
    trials : sequence of Trial
        From `assess.compare` or `workflows.compare`. There must be at least one.
    title : str, default="Comparison"
        The page's title and heading.

    Returns
    -------
    {page}

    Examples
    --------
    >>> trial = Trial("ci", "nb", macro_f1=0.9, low=0.88, high=0.92, accuracy=0.91, seconds=0.2)
    >>> "88.0% to 92.0%" in comparison_page([trial])
    True
    """
    low, high = min(trial.low for trial in trials), max(trial.high for trial in trials)

    def place(score: float) -> float:
        return round(100 * (score - low) / (high - low), 1) if high > low else 50.0

    return _render("comparison.html", title=title, trials=trials, place=place, low=low, high=high)
