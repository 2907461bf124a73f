"""The limits on input, all well above real use. `docs/model-file.md` lists them."""

DOCUMENT_CHARACTERS = 2**28
"""The length of one document. Even at four bytes a character, its counts fit in 32 bits."""

LONGEST_NGRAM = 128

CLASSES = 10_000

MODEL_WEIGHTS = 2**30
"""Classes times terms in one dense table of weights: 4 GiB."""
