"""The manual's examples run as written: each page's blocks in order, in a folder with the sample.

`python` blocks, `pycon` sessions and the `termwise` lines of `sh` blocks are run. A session must
print what it shows. A `text` block right after a `python` or `sh` block shows its output, or a part
of it, and is compared loosely, because a fitted model differs a little between processors.
"""

import doctest
import math
import re
import shlex
import shutil
from pathlib import Path

import pytest

from termwise.cli.main import main

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
NEWS_PAGE = ROOT / "docs" / "tutorial-paper.md"
"""Its examples need a corpus."""
BLOCK = re.compile(r"(?ms)^```(python|pycon|sh)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?")
HUB_MODEL = 'encoder="Xenova/'
"""A block with this downloads a model. The encoder's own tests run it."""


def words_and_numbers(text):
    found = re.findall(r"(\d+(?:\.\d+)?)|([^\W\d]+)", text)
    return [word or float(number) for number, word in found]


def is_alike(shown, printed):
    if isinstance(shown, float) and isinstance(printed, float):
        return math.isclose(shown, printed, rel_tol=0.02, abs_tol=0.02)
    return shown == printed


def share_printed(shown, printed):
    """Return the share of the shown words and numbers that were printed in the same order."""
    shown, printed = words_and_numbers(shown), words_and_numbers(printed)
    longest = [0] * (len(printed) + 1)  # The longest common subsequence, a row at a time.
    for token in shown:
        previous, longest = longest, [0]
        for place, other in enumerate(printed):
            longest.append(
                max(previous[place] + is_alike(token, other), previous[place + 1], longest[-1])
            )
    return longest[-1] / len(shown)


def run_block(language, block, names, filename):
    if language == "python":
        exec(compile(block, filename, "exec"), names)
    elif language == "pycon":
        session = doctest.DocTestParser().get_doctest(block, names, filename, filename, 0)
        runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
        assert not runner.run(session, clear_globs=False).failed
        names.update(session.globs)
    else:
        for line in block.replace("\\\n", " ").splitlines():
            if line.startswith("termwise "):
                assert main(shlex.split(line, comments=True)[1:]) == 0, line


@pytest.fixture
def run_page(sample, tmp_path, monkeypatch, capsys):
    shutil.copytree(sample, tmp_path / "sample")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")

    def run(page):
        names = {"__name__": "example"}
        for language, block, shown in BLOCK.findall(page.read_text("utf-8")):
            if HUB_MODEL not in block:
                capsys.readouterr()
                run_block(language, block, names, page.name)
                printed = "".join(capsys.readouterr())
                assert not shown or share_printed(shown, printed) >= 0.8, f"{block}\n{printed}"

    return run


@pytest.mark.parametrize("page", sorted({*PAGES} - {NEWS_PAGE}), ids=lambda page: page.name)
def test_examples_print_what_is_shown(page, run_page):
    run_page(page)


def test_the_tutorial_on_chinese_news_prints_what_is_shown(corpus, run_page):
    for split in ("train", "test"):
        for row, (text, label) in enumerate(zip(*corpus("sogou", split), strict=True)):
            folder = Path("news", split, label)
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{row:04}.txt").write_text(text, "utf-8")
    run_page(NEWS_PAGE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_the_comparison_allows_rounding_and_notices_another_result():
    assert share_printed("billing 0.81\n...", "Class\nbilling  0.80\naccount 0.5") == 1
    assert share_printed("billing 0.81", "billing 0.60") == 0.5
    assert share_printed("billing account", "account billing") == 0.5
