import os
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

from termwise import TextClassifier, assess, report
from termwise.assess.mistakes import Mistake
from termwise.report.pages import highlighted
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
    result = assess.evaluate(
        model, [f"money1 {SCRIPT} [/quote] 你好 money2", "sport1"], [SCRIPT, "sport"]
    )
    page = shown(report.evaluation_page(result, SCRIPT))
    assert not {"script", "img", "link"} & set(page.tags) and not {"src", "href"} & page.attributes
    assert f"money1 {SCRIPT} [/quote] 你好 money2" in page.text
    assert page.tags.count("table") == 4 and page.tags.count("mark") >= 4 and "50.0%" in page.text


def test_the_comparison_shows_intervals_and_times(shown):
    page = shown(report.comparison_page([assess.Trial("ci", "nb", 0.9, 0.85, 0.95, 0.91, 1.234)]))
    assert "85.0% to 95.0%" in page.text and "1.23" in page.text


def test_terms_are_highlighted_as_whole_words_in_any_case():
    mistake = Mistake(0, "a", "b", 0.9, "Not, good: 我喜欢 goods", ["not good", "喜欢"], ["good"])
    pieces = highlighted(mistake)
    assert [piece for piece in pieces if piece[1]] == [
        ("Not, good", "misleading"),
        ("喜欢", "misleading"),
    ]
    assert "".join(text for text, _ in pieces) == mistake.text
