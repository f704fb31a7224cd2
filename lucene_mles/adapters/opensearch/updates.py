"""Conditional updates in bulk."""

from collections.abc import Iterator

import msgspec
from opensearchpy import OpenSearch

from lucene_mles.adapters.opensearch.server import TOO_MANY_REQUESTS, Json, attempts, call


def update(
    client: OpenSearch, where: str, hits: list[Json], changes: list[Json]
) -> Iterator[tuple[Json, Json]]:
    """Each hit with the server's last word on it. Items refused with a 429 are sent again."""
    pending = [(hit, _lines(hit, change)) for hit, change in zip(hits, changes, strict=True)]
    for is_last in attempts() if pending else ():
        items = call(where, client.bulk, body=b"".join(lines for _, lines in pending))["items"]
        sent, pending = pending, []
        for (hit, lines), item in zip(sent, items, strict=True):
            if item["update"]["status"] == TOO_MANY_REQUESTS and not is_last:
                pending.append((hit, lines))
            else:
                yield hit, item["update"]
        if not pending:
            return


def _lines(hit: Json, change: Json) -> bytes:
    """The server applies the update only if the document is still the one that was read."""
    target = {
        "_index": hit["_index"],
        "_id": hit["_id"],
        "if_seq_no": hit["_seq_no"],
        "if_primary_term": hit["_primary_term"],
    }
    if "_routing" in hit:
        target["routing"] = hit["_routing"]
    return msgspec.json.Encoder().encode_lines([{"update": target}, {"doc": change}])
