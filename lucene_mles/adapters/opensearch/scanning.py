"""Reading an index as it was at one point in time, in slices that threads can share out."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from opensearchpy import OpenSearch, OpenSearchException

from lucene_mles.adapters.opensearch.server import Json, OpenSearchError, call, index_named
from lucene_mles.errors import InputError

KEEP_ALIVE = "10m"  # From one page to the next.
PAGE_SIZE = 500
LARGEST_PAGE = 10_000  # The server's default `max_result_window`.

Query = Json | str


@dataclass(frozen=True)
class Scan:
    client: OpenSearch
    where: str
    id: str
    shards: int

    def count(self, query: Json) -> int:
        found = self._search({"query": query, "size": 0, "track_total_hits": True})
        return found["total"]["value"]

    def pages(
        self, query: Json, fields: list[str], size: int, part: int = 0, parts: int = 1
    ) -> Iterator[list[Json]]:
        """The hits of one slice, with these fields of their source and their sequence numbers."""
        size = max(size, self.shards + 1)
        body = {
            "query": query,
            "_source": fields,
            "size": size,
            "sort": ["_doc"],
            "seq_no_primary_term": True,
            "track_total_hits": False,
        }
        if parts > 1:
            body["slice"] = {"id": part, "max": parts}
        while len(hits := self._search(body)["hits"]) == size:
            # Each shard has a document of the last number, and the page may have cut some off.
            # They all wait for the next one. (`_shard_doc`, which has no ties, is new in 3.3.)
            hits = [hit for hit in hits if hit["sort"] != hits[-1]["sort"]]
            body["search_after"] = hits[-1]["sort"]
            yield hits
        if hits:
            yield hits

    def _search(self, body: Json) -> Json:
        body = body | {"pit": {"id": self.id, "keep_alive": KEEP_ALIVE}}
        answer = call(self.where, self.client.search, body=body, allow_partial_search_results=False)
        if answer["timed_out"] or answer["_shards"]["failed"]:
            raise OpenSearchError(f"{self.where}: not every shard answered. Run this again.")
        return answer["hits"]


@contextmanager
def point_in_time(client: OpenSearch, index: str) -> Iterator[Scan]:
    where = index_named(index)
    made = call(
        where,
        client.create_pit,
        index=index,
        params={"keep_alive": KEEP_ALIVE, "allow_partial_pit_creation": "false"},
    )
    try:
        yield Scan(client, where, made["pit_id"], made["_shards"]["total"])
    finally:
        with suppress(OpenSearchException):  # It expires by itself.
            client.delete_pit(body={"pit_id": [made["pit_id"]]})


def clause_of(query: Query | None) -> Json:
    """A clause of the query DSL, or a string in Lucene's syntax."""
    if isinstance(query, str) and query:
        return {"query_string": {"query": query}}
    return query or {"match_all": {}}


def checked_page_size(size: int) -> int:
    if not 1 <= size <= LARGEST_PAGE:
        raise InputError(f"The batch size must be from 1 to {LARGEST_PAGE:,}, not {size}.")
    return size
