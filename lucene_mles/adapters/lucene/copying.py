"""Tagging an index into a copy."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lucene_mles.adapters.lucene import tags
from lucene_mles.adapters.lucene.directories import calling, field_infos, opened, staged
from lucene_mles.adapters.lucene.stored import StoredDocuments, uniform_batches
from lucene_mles.adapters.lucene.term_vectors import compare_analysis, tag_entries
from lucene_mles.adapters.lucene.twins import Copy
from lucene_mles.adapters.tagger import FIELD, USUAL_COLUMNS, Tagged, Tagger, Tags
from lucene_mles.categorizer import Categorizer
from lucene_mles.core.parallel import CORES
from lucene_mles.core.progress import Progress, no_progress
from lucene_mles.errors import InputError
from lucene_mles.jvm import JavaObject
from lucene_mles.readers.fields import Columns
from lucene_mles.readers.sources import Location


def tag_index(
    model: Categorizer,
    index: Location,
    output: Location,
    *,
    field: str = FIELD,
    method: str | None = None,
    top: int | None = None,
    ancestors: bool = False,
    columns: Columns = USUAL_COLUMNS,
    overwrite: bool = False,
    threads: int = CORES,
    progress: Progress = no_progress,
) -> Tagged:
    """Write a copy of the index with new tags. Returns the number of documents."""
    source, target = Path(index), Path(output)
    tagger = Tagger.of(model, field, method, top, ancestors, columns)
    if target.resolve().is_relative_to(source.resolve()):
        raise InputError(f"{target}: the tagged copy needs a directory outside the source index.")
    failure, done, is_compared = f"{source} could not be copied to {target}", Tagged(), False

    def tagged(context: JavaObject) -> Iterator[tuple[int, Tags]]:
        nonlocal done, is_compared
        with calling(failure):
            base, old = context.docBase, was_tagged and tags.keywords(context.reader(), field)
        for batch in uniform_batches(stored.of_segment(context)):
            if batch[0].terms and not is_compared:
                compare_analysis(batch, model.commit.analyzer, stored.name)
                is_compared = True
            numbers, new = [each.number - base for each in batch], tag_entries(tagger, batch)
            done = done.after(new, tags.read_ids(old, numbers) if was_tagged else [None] * len(new))
            progress("Tagging", done, copy.size)
            yield from zip(numbers, new, strict=True)

    with opened(source) as reader, staged(target, overwrite) as draft:
        if not (was_tagged := tags.is_tagged(infos := field_infos(reader), field)):
            tagger.fields.require_absent(infos, str(source), can_overwrite=False)
        stored = StoredDocuments(reader, str(source), tagger.columns)
        copy, pool = (
            Copy(reader, draft, tagger.fields, failure),
            ThreadPoolExecutor(max(threads, 1)),
        )
        try:
            copy.write(map(tagged, copy.sources), pool)
        finally:
            pool.shutdown(cancel_futures=True)
        stored.require_text()
    return done
