"""A mistake's text, cut short and with its deciding terms marked."""

import re

from termwise.assess.mistakes import Mistake

_EXCERPT_LENGTH = 500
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
