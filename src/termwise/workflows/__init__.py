"""Each command as a function: files in, results out. `tables.Source` says what to read.

The names in `__init__.pyi` load on first use, so that a command imports only what it needs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
