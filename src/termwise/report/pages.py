"""Filling the templates."""

from collections.abc import Sequence
from typing import Any

import jinja2
from scipy import stats

from termwise.assess import Evaluation, Trial
from termwise.assess.baseline import headline, moved_most, overall
from termwise.docstrings import borrows_from
from termwise.errors import escape_controls
from termwise.report import charts
from termwise.report.excerpts import highlighted

_USUAL_PRECISION = 0.95
_WEAKEST_CLASSES = 8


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
    pages.filters["points"] = lambda difference: f"{100 * difference:+.1f}".replace("-", "−")
    pages.globals.update(
        Axis=charts.Axis,
        headline=headline,
        highlighted=highlighted,
        moved_most=moved_most,
        overall=overall,
    )
    return escape_controls(pages.get_template(template).render(**values), "\n\t\r")


def evaluation_page(evaluation: Evaluation, title: str = "Evaluation") -> str:
    """Show the verdict, coverage against precision and the weakest classes, and then the details.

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
    rows, classes = evaluation.rows, evaluation.classes
    present = [label for label in classes if classes[label].support]
    ranked = sorted(present, key=lambda label: (classes[label].f1, -classes[label].support))
    rules = [own for own in evaluation.routing if own.coverage and own.target <= _USUAL_PRECISION]
    return _render(
        "evaluation.html",
        title=title,
        result=evaluation,
        interval=stats.binomtest(round(evaluation.accuracy * rows), rows).proportion_ci(),
        rule=rules[-1] if rules else None,
        usual_precision=_USUAL_PRECISION,
        weakest=ranked[:_WEAKEST_CLASSES],
        coverage=charts.coverage_plot(evaluation),
        heat=charts.heat_map(evaluation),
    )


@borrows_from(evaluation_page)
def comparison_page(trials: Sequence[Trial], title: str = "Comparison") -> str:
    """Chart each trial's score with its interval, and list precision, recall and F1 by class.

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
    axis = charts.Axis.around([end for own in trials for end in (own.low, own.macro_f1, own.high)])
    labels = sorted({label for trial in trials for label in trial.classes})
    classes = {label: [trial.classes.get(label) for trial in trials] for label in labels}
    return _render("comparison.html", title=title, trials=trials, axis=axis, classes=classes)
