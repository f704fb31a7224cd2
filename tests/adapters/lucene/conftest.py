import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from lucene_mles import jvm
from lucene_mles.adapters.lucene import tag_index
from tests.adapters.lucene.indexes import build, records


@pytest.fixture(scope="session")
def pyserini():
    """Stock Pyserini, less the modules that fetch a catalogue or import torch."""
    jvm.attach()
    with pytest.MonkeyPatch.context() as patch:
        for name in ("pyserini.prebuilt_index_info", "pyserini.encode", "pyserini.encode.optional"):
            patch.setitem(sys.modules, name, MagicMock())
        from pyserini.index.lucene import LuceneIndexer, LuceneIndexReader
        from pyserini.search.lucene import LuceneSearcher
    return SimpleNamespace(
        searcher=lambda path: LuceneSearcher(str(path)),
        reader=lambda path: LuceneIndexReader(str(path)),
        indexer=LuceneIndexer,
    )


@pytest.fixture(scope="session")
def plain(tmp_path_factory, news):
    """The demo's documents in three segments, with everything stored. Do not change it."""
    options = ["-storeRaw", "-storeContents", "-storeDocvectors", "-storePositions"]
    return build(tmp_path_factory.mktemp("plain") / "index", records(news), *options, segments=3)


@pytest.fixture(scope="session")
def tagged(tmp_path_factory, plain, news_model):
    path = tmp_path_factory.mktemp("tagged") / "index"
    tag_index(news_model, plain, path)
    return path
