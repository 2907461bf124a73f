"""Which texts are alike, and which terms set a text apart?

The names in `__init__.pyi` load on first use, so that `top_k` needs no scikit-learn.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
