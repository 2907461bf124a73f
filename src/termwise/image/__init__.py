"""Patches of images, and graphs of their pixels."""

from termwise.image.extraction import PatchExtractor, extract_patches_2d
from termwise.image.graphs import grid_to_graph, img_to_graph
from termwise.image.reconstruction import reconstruct_from_patches_2d

__all__ = [
    "PatchExtractor",
    "extract_patches_2d",
    "grid_to_graph",
    "img_to_graph",
    "reconstruct_from_patches_2d",
]
