"""`python -m termwise` is the `termwise` command."""

import sys

from termwise.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
