"""A few texts that between them reach every kernel of the built-in analysis, for warming up."""

SAMPLE_TEXTS = [
    "Café au lait, 我喜欢猫",
    "One short text",
    "Crème bru\u0302lée",
    " ".join(f"word{number}" for number in range(400)) + " naïve",
]

SAMPLE_BATCH = ["Déjà vu"] * 1000
"""Long batches, and text that is far from ASCII, have kernels of their own."""

TEXT_JOBS = "word", "tokens", "terms", "char", "char_wb"
