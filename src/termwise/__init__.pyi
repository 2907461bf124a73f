# The top-level names. Type checkers read this file, and `lazy_loader` imports from it on demand.

from . import assess as assess
from . import dask as dask
from . import image as image
from . import report as report
from . import similarity as similarity
from . import tables as tables
from . import text as text
from . import workflows as workflows
from .classify.classifier import TextClassifier as TextClassifier
from .engine.runtime.backend import use_route as use_route
from .image import grid_to_graph as grid_to_graph
from .image import img_to_graph as img_to_graph
from .patching.switch import patch_sklearn as patch_sklearn
from .patching.switch import unpatch_sklearn as unpatch_sklearn
from .persistence.convert import from_sklearn as from_sklearn
from .persistence.convert import to_sklearn as to_sklearn
from .persistence.file import load as load
from .persistence.file import save as save
from .similarity.index import TextIndex as TextIndex
from .similarity.nearest import top_k as top_k
from .vectorizers.count import CountVectorizer as CountVectorizer
from .vectorizers.dicts import DictVectorizer as DictVectorizer
from .vectorizers.hasher import FeatureHasher as FeatureHasher
from .vectorizers.hashing import HashingVectorizer as HashingVectorizer
from .vectorizers.tfidf import TfidfVectorizer as TfidfVectorizer
from .warming import warmup as warmup
from .weighting.tfidf import TfidfTransformer as TfidfTransformer
from .weighting.weighter import TermWeighter as TermWeighter

__version__: str
