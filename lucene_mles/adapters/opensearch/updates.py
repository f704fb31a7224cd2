"""Adding fields to documents in bulk, without raising their `_version` or undoing an edit.

An index does not say whether a source outside numbers its versions, and an update would take the
number that this source means to use next. So an empty update, which changes nothing, fetches each
document as it is now, and it is indexed again at once under the same version. Unlike a plain read,
that update is refused to a user from whom some fields are hidden.
"""

import json
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby

from opensearchpy import OpenSearch, TransportError

from lucene_mles.adapters.opensearch.server import (
    Json,
    attempts,
    call,
    explained,
    may_pass,
    persisting,
)

CONFLICT = "version_conflict_engine_exception"
REQUEST_CHARACTERS = 10_000_000  # A tenth of the server's default limit.


@dataclass
class Change:
    """Its `error` is the server's last word on it, and None once it is made."""

    hit: Json
    values: Json
    error: Json | None = None
    is_settled: bool = False
    was_sent: bool = False


def write(client: OpenSearch, where: str, changes: list[Change], updated: Container[str]) -> None:
    """Make or fail each change. In the `updated` indexes, it is a conditional update after all."""
    for is_last in attempts() if changes else ():
        fetches = "".join(
            _lines("update", each, {}, {"doc": {}, "_source": True}) for each in changes
        )
        answers = _answers(call(where, client.bulk, body=fetches))
        writes = [
            (change, _write(change, now, change.hit["_index"] in updated))
            for change, now in zip(changes, answers, strict=True)
            if _is_as_read(change, now)
        ]
        with explained(where):
            try:
                for request in _requests(writes):
                    _send(client, request)
            except TransportError as error:  # After a longer pause, they are fetched again.
                if is_last or not may_pass(error.status_code, error.info):
                    raise
        if not (changes := [each for each in changes if not each.is_settled]):
            return


def _is_as_read(change: Change, now: Json) -> bool:
    if "error" in now:
        change.error, change.is_settled = now["error"], not may_pass(now["status"], now)
    elif all(now[name] == change.hit[name] for name in ("_seq_no", "_primary_term")):
        return True
    else:  # By an edit, or by a write of ours whose answer was lost.
        source, filled = now["get"]["_source"], {k: v for k, v in change.values.items() if v}
        is_ours = change.was_sent and all(source.get(k) in (v, v[0]) for k, v in filled.items())
        change.error, change.is_settled = None if is_ours else {"type": CONFLICT}, True
    return False


def _write(change: Change, now: Json, is_update: bool) -> str:
    if is_update:
        condition = {"if_seq_no": now["_seq_no"], "if_primary_term": now["_primary_term"]}
        return _lines("update", change, condition, {"doc": change.values})
    condition = {"version": now["_version"], "version_type": "external_gte", "pipeline": "_none"}
    return _lines("index", change, condition, now["get"]["_source"] | change.values)


def _send(client: OpenSearch, writes: list[tuple[Change, str]]) -> None:
    for change, _ in writes:
        change.was_sent = True
    body = "".join(lines for _, lines in writes)
    answers = _answers(persisting(lambda: client.bulk(body=body), retries=1))
    for (change, _), answer in zip(writes, answers, strict=True):
        change.error = error = answer.get("error")
        is_open = error and (error["type"] == CONFLICT or may_pass(answer["status"], answer))
        change.is_settled = not is_open


def _requests(writes: list[tuple[Change, str]]) -> Iterator[list[tuple[Change, str]]]:
    ends = zip(accumulate(len(lines) for _, lines in writes), writes, strict=True)
    for _, request in groupby(ends, lambda each: each[0] // REQUEST_CHARACTERS):
        yield [each for _, each in request]


def _answers(bulk: Json) -> list[Json]:
    return [answer for item in bulk["items"] for answer in item.values()]


def _lines(action: str, change: Change, condition: Json, body: Json) -> str:
    hit = change.hit
    target = {"_index": hit["_index"], "_id": hit["_id"], **condition}
    if "_routing" in hit:
        target["routing"] = hit["_routing"]
    compact = json.JSONEncoder(separators=(",", ":")).encode
    return f"{compact({action: target})}\n{compact(body)}\n"
