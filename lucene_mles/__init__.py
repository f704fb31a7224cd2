"""Multi-label text categorisation inside a Lucene search stack."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lucene_mles.adapters.sklearn import MlesClassifier as MlesClassifier
    from lucene_mles.categorizer import Categorizer as Categorizer
    from lucene_mles.core.documents import Document as Document
    from lucene_mles.errors import MlesError as MlesError
    from lucene_mles.evidence.links.graph import Links as Links
    from lucene_mles.lucene.analysis.config import IndexConfig as IndexConfig
    from lucene_mles.model.explanation import Explanation as Explanation
    from lucene_mles.model.results import Hit as Hit
    from lucene_mles.model.results import Hits as Hits
    from lucene_mles.model.results import Results as Results
    from lucene_mles.readers.corpus import read_corpus as read_corpus
    from lucene_mles.readers.fields import Columns as Columns
    from lucene_mles.rules.rule_set import Rule as Rule
    from lucene_mles.rules.rule_set import RuleSet as RuleSet

# Imported on first use, so that `import lucene_mles` loads neither numba nor the JVM.
_HOMES = {
    "Categorizer": "categorizer",
    "Columns": "readers.fields",
    "Document": "core.documents",
    "Explanation": "model.explanation",
    "Hit": "model.results",
    "Hits": "model.results",
    "IndexConfig": "lucene.analysis.config",
    "Links": "evidence.links.graph",
    "MlesClassifier": "adapters.sklearn",
    "MlesError": "errors",
    "Results": "model.results",
    "Rule": "rules.rule_set",
    "RuleSet": "rules.rule_set",
    "read_corpus": "readers.corpus",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
