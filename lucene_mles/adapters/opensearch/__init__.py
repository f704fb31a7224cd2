"""OpenSearch: train from an index, tag it or a stream of bulk actions, and query by category."""

from importlib.util import find_spec

from lucene_mles.errors import MlesError

if find_spec("opensearchpy") is None:
    raise MlesError('OpenSearch needs the extra "opensearch": see docs/installing.md.')

from lucene_mles.adapters.opensearch.actions import tag_actions
from lucene_mles.adapters.opensearch.exporting import Export, export_model
from lucene_mles.adapters.opensearch.mapping import put_mapping, tag_mapping
from lucene_mles.adapters.opensearch.queries import category_boost, category_filter, category_query
from lucene_mles.adapters.opensearch.reading import read_index
from lucene_mles.adapters.opensearch.server import OpenSearchError, connect
from lucene_mles.adapters.opensearch.tagging import Failure, TagReport, tag_index

__all__ = [
    "Export",
    "Failure",
    "OpenSearchError",
    "TagReport",
    "category_boost",
    "category_filter",
    "category_query",
    "connect",
    "export_model",
    "put_mapping",
    "read_index",
    "tag_actions",
    "tag_index",
    "tag_mapping",
]
