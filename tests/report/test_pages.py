import os
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

from termwise import TextClassifier, assess, report
from termwise.assess.mistakes import Mistake
from termwise.assess.scores import ClassScore
from termwise.report import charts
from termwise.report.excerpts import highlighted
from tests.support import topics

SCRIPT = "<script>document.title='ran'</script><img src=x>"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.attributes = [], "", set()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, text):
        self.text += text


def in_chromium(html, folder):
    """Return the page as the browser has built it."""
    if not (browser := shutil.which("chromium")):
        pytest.skip("Chromium is not on the PATH")
    (folder / "page.html").write_text(html, "utf-8")
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    flags = [
        "--headless",
        "--no-first-run",
        f"--user-data-dir={folder}/profile",
        *(f"--disable-{part}" for part in quiet),
    ]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *flags, "--dump-dom", (folder / "page.html").as_uri()]
    return subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()


@pytest.fixture(params=[lambda html, folder: html, in_chromium], ids=["as written", "in Chromium"])
def shown(request, tmp_path):
    return lambda html: Page(request.param(html, tmp_path))


def test_users_text_stays_text_in_a_self_contained_page(shown):
    texts, labels = topics(90)
    model = TextClassifier().fit(texts, [SCRIPT if label == "food" else label for label in labels])
    old = TextClassifier().fit(texts, ["sport" if label == "food" else SCRIPT for label in labels])
    rows = [f"money1 {SCRIPT} [/quote] 你好 money2", "sport1"]
    result = assess.evaluate(model, rows, [SCRIPT, "sport"], baseline=old)
    page = shown(report.evaluation_page(result, SCRIPT))
    assert not {"script", "img", "link"} & set(page.tags) and not {"src", "href"} & page.attributes
    assert f"money1 {SCRIPT} [/quote] 你好 money2" in page.text
    assert (
        "Rows that changed" in page.text and page.tags.count("mark") >= 4 and "50.0%" in page.text
    )


def test_the_comparison_shows_intervals_times_and_classes(shown):
    classes = {SCRIPT: ClassScore(0.75, 0.5, 0.6, 8)}
    trials = [assess.Trial("ci", "nb", 0.9, 0.85, 0.95, 0.91, 1.234, own) for own in (classes, {})]
    page = shown(report.comparison_page(trials))
    assert "85.0% to 95.0%" in page.text and "1.23" in page.text and "75.0 / 50.0" in page.text
    assert page.tags.count("circle") == 2 and "script" not in page.tags


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("label", ["sport", "unheard of"])
def test_one_row_that_is_right_or_wrong_makes_a_page(label, multilabel):
    labels = [["sport"], ["money"]] if multilabel else ["sport", "money"]
    model = TextClassifier().fit(["a goal", "rates"], labels)
    result = assess.evaluate(model, ["a goal"], [[label] if multilabel else label], baseline=model)
    text = Page(report.evaluation_page(result)).text
    assert f"{label == 'sport':.1%} of 1 row got" in text and "Every row needs review" in text


def test_the_heat_map_of_many_classes_stays_small_and_joins_those_confused():
    model = TextClassifier().fit(["a goal", "rates"], ["sport", "money"])
    rng, names = np.random.default_rng(0), [f"class {number}" for number in range(1000)]
    matrix = {own: {**dict.fromkeys(rng.choice(names, 20).tolist(), 1), own: 9} for own in names}
    matrix[names[3]][names[900]] = 8
    result = replace(
        assess.evaluate(model, ["a goal"], ["sport"]),
        confusion_matrix=matrix,
        classes=dict.fromkeys(names, ClassScore(0.3, 0.3, 0.3, 40)),
    )
    heat = charts.heat_map(result)
    assert sorted(heat.classes) == sorted(names)
    assert abs(heat.classes.index(names[3]) - heat.classes.index(names[900])) == 1
    assert all(matrix[heat.classes[c.row]][heat.classes[c.column]] == c.rows for c in heat.cells)
    assert len(heat.cells) + heat.n_left_out == sum(map(len, matrix.values()))
    assert len(report.evaluation_page(result)) < 1_000_000


def test_an_axis_holds_its_values_with_a_few_ticks():
    rng = np.random.default_rng(0)
    for values in [[0], [1], [-1, 1], *(rng.uniform(-1, 1, (200, 2)) * rng.random((200, 1)) ** 3)]:
        axis = charts.Axis.around(list(values))
        assert all(0 <= axis.place(value) <= 100 for value in values) and len(axis.ticks) <= 6


def test_terms_are_highlighted_as_whole_words_in_any_case():
    mistake = Mistake(0, "a", "b", 0.9, "Not, good: 我喜欢 goods", ["not good", "喜欢"], ["good"])
    pieces = highlighted(mistake)
    assert [piece for piece in pieces if piece[1]] == [
        ("Not, good", "misleading"),
        ("喜欢", "misleading"),
    ]
    assert "".join(text for text, _ in pieces) == mistake.text
