"""Tagging the documents of an index in place."""

import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field

from opensearchpy import OpenSearch

from lucene_mles.adapters.opensearch.mapping import Index, add_properties, indexes_of, note_finished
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
from lucene_mles.adapters.opensearch.sources import require_replaceable, source_of, values_at
from lucene_mles.adapters.opensearch.updates import CONFLICT, Change, write
from lucene_mles.adapters.tagger import FIELD, USUAL_COLUMNS, Tagger, Tags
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
    tagged: int = 0  # Written.
    current: int = 0  # Had these tags before the run.
    edited: int = 0  # Changed each time that they were read, and left for the next run.
    failed: int = 0
    failures: list[Failure] = field(default_factory=list)  # The first `FAILURES_KEPT`.
    changed: int = field(default=0, compare=False)  # Of those written, had other categories.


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
    """Write the tags that are missing or have changed, or with `retag` all.

    `overwrite` lets tags replace values in `field` that no model put there.
    """
    if slices < 1:
        raise InputError(f"The number of slices must be 1 or more, not {slices}.")
    tagger = Tagger.of(model, field, method, top, ancestors, columns)
    size, indexes = checked_page_size(batch_size), indexes_of(client, index)
    for each in indexes:
        each.require_whole_source()
    lacking = {each.name: each.lacking(field) for each in indexes}
    run = _Run(client, index, indexes, tagger, retag, overwrite, slices, size, progress)
    chosen, stamped = clause_of(query), {"term": {tagger.fields.stamp: tagger.stamp}}
    wanted = chosen if retag else {"bool": {"filter": chosen, "must_not": stamped}}

    # On a red index this fails at once, where a refresh would first wait a minute.
    call(index_named(index), client.search, index=index, size=0, allow_partial_search_results=False)
    run.refresh()
    with point_in_time(client, index) as scan:
        run.reader.require_unmapped(scan)
        if not overwrite:
            run.require_no_own_values(scan, chosen)
        run.total = scan.count(wanted)
        run.report.current = scan.count(chosen) - run.total
        add_properties(client, lacking)
        run.tag(scan, wanted)
    for _ in range(REREADINGS):
        if edited := run.take_edited():
            run.refresh()
            ids = {"ids": {"values": [id for _, id, _ in edited]}}
            with point_in_time(client, index) as scan:
                run.tag(scan, {"bool": {"filter": [wanted, ids]}}, edited)
    run.refresh()
    note_finished(client, index, field, tagger.stamp)
    return run.report


@dataclass
class _Run:
    """One call of `tag_index`: a thread for each slice reads, categorises and writes."""

    client: OpenSearch
    index: str
    indexes: list[Index]
    tagger: Tagger
    retag: bool
    overwrite: bool
    slices: int
    size: int
    progress: Progress
    total: int = 0

    def __post_init__(self) -> None:
        mappings = {each.name: each.mapping for each in self.indexes}
        self.reader = HitReader(mappings, self.tagger.columns, need_labels=False)
        self.report, self._read = TagReport(), 0
        self._derived = {each.name for each in self.indexes if each.has_derived_source}
        self._updated = {each.name for each in self.indexes if not each.can_index_again}
        self._where = index_named(self.index)
        self._edited: set[Address] = set()
        self._lock = threading.Lock()
        self._stopped = threading.Event()

    def refresh(self) -> None:
        call(self._where, self.client.indices.refresh, index=self.index)

    def require_no_own_values(self, scan: Scan, chosen: Json) -> None:
        categories, *others = ({"exists": {"field": name}} for name in self.tagger.fields)
        if count := scan.count({"bool": {"filter": [chosen, categories], "must_not": others}}):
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
        fields = self.tagger.fields
        changes = [
            Change(hit, source_of(tags, fields, hit["_source"], hit["_index"] in self._derived))
            for hit, tags in zip(readable, self.tagger.tag(documents), strict=True)
            if self.retag or not self._still_holds(hit["_source"], tags)
        ]
        write(self.client, self._where, changes, self._updated)
        for change in changes:
            self._count(change)
        with self._lock:
            self.report.current += len(readable) - len(changes)
            self._read += len(hits)
            self.progress("Tagging", min(self._read, self.total), self.total)

    def _still_holds(self, source: Json, tags: Tags) -> bool:
        """Other options give scores of another kind, so their tags never do."""
        fields, options = self.tagger.fields, tags.stamp.partition("-")[2]
        is_alike = str(source.get(fields.stamp)).endswith(options)
        is_alike &= source.get(fields.review) == tags.review
        return is_alike and not tags.differ_from(values_at(source, fields.categories))

    def _count(self, change: Change) -> None:
        hit, error, fields = change.hit, change.error, self.tagger.fields
        if not error:
            old, new = (
                values_at(each, fields.categories) for each in (hit["_source"], change.values)
            )
            had_tags = fields.scores in hit["_source"] or fields.stamp in hit["_source"]
            with self._lock:
                self.report.tagged += 1
                self.report.changed += had_tags and set(map(str, old)) != set(new)
        elif error["type"] in (CONFLICT, "document_missing_exception"):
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
