"""How buffers of text become a count matrix, fast. `docs/architecture.md` defines its nouns."""
