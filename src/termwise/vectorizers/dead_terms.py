"""Warning of fixed terms that the analyzer can never produce."""

import warnings

from termwise.analysis.recipe import Recipe
from termwise.engine import words

_MOST_CHECKED = 5_000


def _can_match(term: str, recipe: Recipe) -> bool:
    shortest, longest = recipe.ngram_range
    if recipe.preprocess(term) != term:
        return False
    if recipe.kind == "char":
        return shortest <= len(term) <= longest
    if recipe.kind == "char_wb":
        is_whole = term.startswith(" ") and term.endswith(" ")
        return (
            " " not in term[1:-1] and (is_whole or shortest <= len(term)) and len(term) <= longest
        )
    if recipe.rule is None:
        return True
    units = term.split(" ")
    if not shortest <= len(units) <= longest:
        return False
    # Han is cut by its context, so any run of it might come out whole. Any stem might appear.
    rule = recipe.rule.restyled(han=words.WHOLE)
    return recipe.stem_language is not None or recipe.refine(rule(term)) == units


def warn_of_dead_terms(terms: list[object], lowercase: bool, recipe: Recipe | None) -> None:
    """Look for upper case in all terms, and for other faults in an even sample of them."""
    texts = [term for term in terms if isinstance(term, str)]
    if lowercase and (joined := "".join(texts)) != joined.lower():
        warnings.warn(
            "Upper case characters found in vocabulary while 'lowercase' is True. These entries "
            "will not be matched with any documents",
            stacklevel=4,
        )
    elif recipe is not None:
        sample = texts[:: 1 + len(texts) // _MOST_CHECKED]
        if dead := [term for term in sample if not _can_match(term, recipe)]:
            warnings.warn(
                f"Some terms of the vocabulary can never match, such as {dead[:5]}: the analyzer "
                "spells, cuts or drops them otherwise, or they lie outside ngram_range.",
                stacklevel=4,
            )
