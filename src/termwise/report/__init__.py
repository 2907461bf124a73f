"""Results as one self-contained HTML page. It has no script, and users' text stays text."""

from termwise.report.pages import comparison_page, evaluation_page

__all__ = ["comparison_page", "evaluation_page"]
