"""Turn text into features and classify it.

The names in `__init__.pyi` load on first use, so that importing the package costs nothing.
"""

import lazy_loader

__version__ = "0.2.0"

__getattr__, _, _names = lazy_loader.attach_stub(__name__, __file__)

# `import *` and `help()` load all that is listed, and these are large or need an extra.
__all__ = sorted(set(_names) - {"assess", "dask", "report", "similarity", "tables", "workflows"})


def __dir__() -> list[str]:
    return __all__
