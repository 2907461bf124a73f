"""`termwise warmup` leaves nothing common to compile."""

import os
import pkgutil
import subprocess
import sys
from importlib import import_module

import termwise
from termwise import warming
from termwise.engine.runtime import backend

WORK = """
import termwise
from tests.support import topics

texts, labels = topics(30_000)
texts = [f"{text} é 机器学习" for text in texts]
with termwise.use_route("compiled"):
    model = termwise.TextClassifier().fit(texts, labels)
    model.predict_proba(texts), model.predict_proba(texts[:1]), model.explain(texts[0])
    vectorizer = termwise.TfidfVectorizer(ngram_range=(1, 2)).fit(texts)
    termwise.top_k(vectorizer.transform(texts[:1]), vectorizer.transform(texts), 3)
    termwise.HashingVectorizer(analyzer="char_wb").transform(texts)
"""


def test_every_registered_warm_up_is_a_job():
    for module in pkgutil.walk_packages(termwise.__path__, "termwise."):
        if "@warms_up" in module.module_finder.find_spec(module.name).loader.get_source(
            module.name
        ):
            import_module(module.name)
    registered = {warm_up._job for warm_up in backend.registered_warm_ups()}
    assert len(registered) > 10
    assert registered <= set(map(pkgutil.resolve_name, warming.JOBS))


def test_nothing_is_compiled_after_the_command(tmp_path, request):
    def kernels_after(*arguments):
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        subprocess.run(
            [sys.executable, *arguments], env=variables, cwd=request.config.rootpath, check=True
        )
        return set(tmp_path.rglob("*.nbc"))

    cached = kernels_after("-m", "termwise", "warmup")
    assert cached and kernels_after("-c", WORK) == cached
