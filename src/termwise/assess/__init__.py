"""How good a model is, which labels are wrong, and what a corpus's terms look like."""

from termwise.assess.auditing import Audit, audit
from termwise.assess.baseline import Changes
from termwise.assess.comparison import Trial, compare
from termwise.assess.correcting import fit_corrected
from termwise.assess.evaluation import Evaluation, evaluate
from termwise.assess.terms import TermRow, describe_terms

__all__ = [
    "Audit",
    "Changes",
    "Evaluation",
    "TermRow",
    "Trial",
    "audit",
    "compare",
    "describe_terms",
    "evaluate",
    "fit_corrected",
]
