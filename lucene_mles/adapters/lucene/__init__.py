"""Training from, tagging, building and searching a host's Lucene or Anserini index."""

from lucene_mles.adapters.lucene.comparing import compare_on_index
from lucene_mles.adapters.lucene.copying import tag_index
from lucene_mles.adapters.lucene.indexer import TaggingIndexer
from lucene_mles.adapters.lucene.queries import boost_query, filter_query
from lucene_mles.adapters.lucene.searcher import CategorySearcher, SearchHit
from lucene_mles.adapters.lucene.tags import add_tags
from lucene_mles.adapters.lucene.training import read_index, read_texts

__all__ = [
    "CategorySearcher",
    "SearchHit",
    "TaggingIndexer",
    "add_tags",
    "boost_query",
    "compare_on_index",
    "filter_query",
    "read_index",
    "read_texts",
    "tag_index",
]
