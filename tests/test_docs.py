"""The manual's examples run as written: each page's blocks in order, in an empty folder."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from termwise.cli.main import main

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, sample, tmp_path, monkeypatch):
    shutil.copytree(sample, tmp_path / "sample")
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text("utf-8"), {"__name__": "example"}
    for language, block in re.findall(r"(?ms)^```(python|sh)\n(.*?)^```", text):
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
            continue
        for line in block.replace("\\\n", " ").splitlines():
            if line.startswith("termwise "):
                assert main(shlex.split(line, comments=True)[1:]) == 0, line
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target
