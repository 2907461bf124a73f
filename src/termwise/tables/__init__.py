"""How users' files are read, and results written. `docs/files.md` gives the rules.

The names in `__init__.pyi` load on first use, so that opening a model imports no reader.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
