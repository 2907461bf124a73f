"""The image rows of the benchmark. Inputs are made outside the functions that get timed."""

from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

import numpy as np
from sklearn.feature_extraction.image import extract_patches_2d


def cases() -> Iterator[tuple[str, Callable[[ModuleType], Any]]]:
    """Yield each row's name, and its work as a function of either library's image module."""
    generator = np.random.default_rng(0)
    colour = generator.integers(0, 256, (768, 1024, 3), dtype=np.uint8)
    # Floats, because scikit-learn's edge weights wrap around on uint8 and would not be equal.
    grey, small, volume = map(generator.random, [(768, 1024), (64, 64), (96, 96, 96)])
    ball = ((np.indices(volume.shape) - 47.5) ** 2).sum(axis=0) < 48**2
    patches, small_patches = (extract_patches_2d(image, (8, 8)) for image in (colour, small))

    yield (
        "extract_patches_2d, 8x8 from 768x1024 colour",
        lambda module: module.extract_patches_2d(colour, (8, 8)),
    )
    images = generator.random((50, 64, 64, 3))
    yield (
        "PatchExtractor, 8x8 from 50 of 64x64 colour",
        lambda module: module.PatchExtractor(patch_size=(8, 8)).transform(images),
    )
    yield (
        "reconstruct_from_patches_2d, 8x8 to 768x1024 colour",
        lambda module: module.reconstruct_from_patches_2d(patches, colour.shape),
    )
    yield (
        "reconstruct_from_patches_2d, 8x8 to 64x64",
        lambda module: module.reconstruct_from_patches_2d(small_patches, small.shape),
    )
    yield "img_to_graph, 768x1024", lambda module: module.img_to_graph(grey)
    yield "img_to_graph, masked 96x96x96", lambda module: module.img_to_graph(volume, mask=ball)
    yield "grid_to_graph, 768x1024", lambda module: module.grid_to_graph(768, 1024)
    yield "grid_to_graph, 64x64", lambda module: module.grid_to_graph(64, 64)
