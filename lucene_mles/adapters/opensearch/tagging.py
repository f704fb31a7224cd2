"""Tagging the documents of an index in place."""

import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field

from opensearchpy import OpenSearch

from lucene_mles.adapters.opensearch.mapping import (
    mappings_of,
    put_mapping,
    require_replaceable,
    require_whole_source,
    source_of,
    tag_mapping,
)
from lucene_mles.adapters.opensearch.reading import HitReader, where_of
from lucene_mles.adapters.opensearch.scanning import (
    PAGE_SIZE,
    Query,
    Scan,
    checked_page_size,
    clause_of,
    point_in_time,
)
from lucene_mles.adapters.opensearch.server import (
    Json,
    OpenSearchError,
    call,
    index_named,
    reason_of,
)
from lucene_mles.adapters.opensearch.updates import update
from lucene_mles.adapters.tagger import FIELD, USUAL_COLUMNS, Tagger
from lucene_mles.categorizer import Categorizer
from lucene_mles.core.progress import Progress, no_progress
from lucene_mles.errors import InputError
from lucene_mles.readers.fields import Columns

FAILURES_KEPT = 100
REREADINGS = 2
MOST_REREAD = 10_000

Address = tuple[str, str, str | None]  # A document's index, id and routing.


@dataclass(frozen=True)
class Failure:
    index: str
    id: str
    message: str


@dataclass
class TagReport:
    tagged: int = 0
    current: int = 0  # Had these tags before the run.
    edited: int = 0  # Changed each time that they were read, and left for the next run.
    failed: int = 0
    failures: list[Failure] = field(default_factory=list)  # The first `FAILURES_KEPT`.


def tag_index(
    model: Categorizer,
    client: OpenSearch,
    index: str,
    *,
    columns: Columns = USUAL_COLUMNS,
    query: Query | None = None,
    field: str = FIELD,
    method: str | None = None,
    top: int | None = None,
    ancestors: bool = False,
    retag: bool = False,
    overwrite: bool = False,
    slices: int = 2,
    batch_size: int = PAGE_SIZE,
    progress: Progress = no_progress,
) -> TagReport:
    """Tag the documents that this commit of the model has not tagged yet, or with `retag` all.

    `overwrite` lets tags replace values in `field` that no model put there.
    """
    if slices < 1:
        raise InputError(f"The number of slices must be 1 or more, not {slices}.")
    tagger = Tagger.of(model, field, method, top, ancestors, columns)
    size, _ = checked_page_size(batch_size), tag_mapping(field)
    mappings, fields = mappings_of(client, index), tagger.fields
    for name, mapping in mappings.items():
        require_whole_source(name, mapping)
    reader = HitReader(mappings, tagger.columns, need_labels=False)
    run = _Run(client, index, tagger, reader, overwrite, slices, size, progress)
    chosen, stamped = clause_of(query), {"term": {fields.stamp: tagger.stamp}}
    wanted = chosen if retag else {"bool": {"filter": chosen, "must_not": stamped}}

    run.refresh()
    if not overwrite:
        run.require_no_own_values(chosen)
    put_mapping(client, index, field)
    with point_in_time(client, index) as scan:
        run.total = scan.count(wanted)
        run.report.current = scan.count(chosen) - run.total
        run.tag(scan, wanted)
    for _ in range(REREADINGS):
        if edited := run.take_edited():
            run.refresh()
            ids = {"ids": {"values": [id for _, id, _ in edited]}}
            with point_in_time(client, index) as scan:
                run.tag(scan, {"bool": {"filter": [wanted, ids]}}, edited)
    run.refresh()
    return run.report


@dataclass
class _Run:
    """One call of `tag_index`: a thread for each slice reads, categorises and writes."""

    client: OpenSearch
    index: str
    tagger: Tagger
    reader: HitReader
    overwrite: bool
    slices: int
    size: int
    progress: Progress
    total: int = 0

    def __post_init__(self) -> None:
        self.report = TagReport()
        self._where = index_named(self.index)
        self._edited: set[Address] = set()
        self._lock = threading.Lock()
        self._stopped = threading.Event()

    def refresh(self) -> None:
        call(self._where, self.client.indices.refresh, index=self.index)

    def require_no_own_values(self, chosen: Json) -> None:
        categories, *others = ({"exists": {"field": name}} for name in self.tagger.fields)
        body = {"query": {"bool": {"filter": [chosen, categories], "must_not": others}}}
        if count := call(self._where, self.client.count, index=self.index, body=body)["count"]:
            raise InputError(
                f'{self._where}: "{self.tagger.fields.categories}" holds values that no model put '
                f"there, in {count:,} of its documents. Put the tags elsewhere with `field=...`, "
                "or replace those values with `overwrite=True`."
            )

    def take_edited(self) -> set[Address]:
        edited, self._edited = self._edited, set()
        self.report.edited -= len(edited)
        return edited

    def tag(self, scan: Scan, query: Json, only: set[Address] | None = None) -> None:
        names = [*self.reader.source_fields, *self.tagger.fields]

        def tag_slice(part: int) -> None:
            for hits in scan.pages(query, names, self.size, part, self.slices):
                if self._stopped.is_set():
                    return
                self._tag_page([hit for hit in hits if only is None or _address(hit) in only])

        with ThreadPoolExecutor(self.slices) as pool:
            try:
                for done in as_completed(pool.submit(tag_slice, n) for n in range(self.slices)):
                    done.result()
            except BaseException:  # Ctrl-C too: the other slices end with their current page.
                self._stopped.set()
                raise

    def _tag_page(self, hits: list[Json]) -> None:
        readable, documents = [], []
        for hit in hits:
            try:
                document = self.reader.document(hit)
                if not self.overwrite:
                    require_replaceable(hit["_source"], self.tagger.fields, document.where)
            except InputError as error:
                self._fail(hit, str(error))
            else:
                readable.append(hit)
                documents.append(document)
        tagged = zip(self.tagger.tag(documents), readable, strict=True)
        changes = [source_of(tags, self.tagger.fields, hit["_source"]) for tags, hit in tagged]
        for hit, outcome in update(self.client, self._where, readable, changes):
            self._count(hit, outcome)
        with self._lock:
            self.progress("Tagging", self.report.tagged + self.report.failed, self.total)

    def _count(self, hit: Json, outcome: Json) -> None:
        error = outcome.get("error")
        if not error:
            with self._lock:
                self.report.tagged += 1
        elif error["type"] in ("version_conflict_engine_exception", "document_missing_exception"):
            with self._lock:
                self.report.edited += 1
                if len(self._edited) < MOST_REREAD:
                    self._edited.add(_address(hit))
        elif error["type"] in ("cluster_block_exception", "security_exception"):
            raise OpenSearchError(  # Every other document would fail alike.
                f"{index_named(hit['_index'])} takes no updates: {reason_of(error)}. "
                "Once it does, run this again to resume."
            )
        else:
            self._fail(hit, f"{where_of(hit)}: {reason_of(error)}.")

    def _fail(self, hit: Json, message: str) -> None:
        with self._lock:
            self.report.failed += 1
            if len(self.report.failures) < FAILURES_KEPT:
                self.report.failures.append(Failure(hit["_index"], hit["_id"], message))


def _address(hit: Json) -> Address:
    return hit["_index"], hit["_id"], hit.get("_routing")
