import numpy as np
from hypothesis import strategies as st

sides = st.integers(1, 9)
strides = st.tuples(st.integers(1, 4), st.integers(1, 4))


@st.composite
def images(draw, dtypes=("f8", "f4", "u1", "i8", "?", "f2", ">f8")):
    """A small picture, with or without channels, in one of several memory layouts."""
    shape = (draw(sides), draw(sides), *draw(st.sampled_from([(), (1,), (3,)])))
    values = np.random.default_rng(draw(st.integers(0, 99))).random(shape)
    dtype = np.dtype(draw(st.sampled_from(dtypes)))
    image = values > 0.5 if dtype.kind == "b" else (values * 100).astype(dtype)
    return draw(st.sampled_from([np.asarray, np.asfortranarray, np.flipud]))(image)


@st.composite
def tiled_images(draw, **options):
    """A picture and a patch size that fits in it."""
    image = draw(images(**options))
    return image, tuple(draw(st.integers(1, side)) for side in image.shape[:2])
