"""How does a function become machine code, and stay so on disk?"""

from termwise.engine.jit.trial import run_trial
from termwise.engine.runtime.availability import trials

trials.append(run_trial)
