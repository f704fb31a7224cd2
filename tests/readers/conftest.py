import gzip
import io

import pytest

from lucene_mles.core.vocabulary import Vocabulary
from lucene_mles.readers.categories import Categories
from lucene_mles.readers.corpus import Columns, read_corpus


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes under a name, compressed if the name ends in .gz."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = content.encode() if isinstance(content, str) else content
        path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return path

    return write


@pytest.fixture
def pipe(monkeypatch):
    """Puts bytes on standard input."""
    return lambda content: monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))


@pytest.fixture
def labels_in(write):
    """Each example's labels, as training would take them from a file with this content."""

    def labels_in(name, content, vocabulary=None, ids=(), **options):
        corpus = read_corpus(write(name, content), columns=Columns(**options), need_labels=True)
        documents = Categories(vocabulary or Vocabulary(), ids).applied(corpus)
        return [document.labels for document in documents]

    return labels_in
