from .duplicates import duplicate_groups as duplicate_groups
from .keywords import extract_keywords as extract_keywords
from .matching import best_matches as best_matches
