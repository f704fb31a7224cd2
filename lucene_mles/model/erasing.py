"""Forgetting: a commit, a log and kept versions in which nothing is left of an example."""

import copy
from collections.abc import Collection, Iterable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from lucene_mles.core.documents import batches, clean_id
from lucene_mles.errors import ModelError, NotFoundError
from lucene_mles.evidence.source import Kind
from lucene_mles.lucene.analysis.terms import TermDictionary
from lucene_mles.lucene.analysis.word_table import Words, WordTable
from lucene_mles.lucene.index import layout
from lucene_mles.lucene.index.reader import CommitReader
from lucene_mles.model import correcting, editing, log
from lucene_mles.model.commit import Commit
from lucene_mles.model.examples import POOLED
from lucene_mles.model.pending import Pending
from lucene_mles.model.predictor import Predictor
from lucene_mles.model.records import read_commit


def forget(pending: Pending, ids: Iterable[str], reader: CommitReader) -> Pending:
    """An id counts as known if the model has, or ever had, such an example."""
    model, ids = pending.commit, list(dict.fromkeys(map(clean_id, ids)))
    held = [id for id in ids if id in model.examples.slots]
    logged = _logged(reader) if len(held) < len(ids) else set()
    if unknown := [id for id in ids if id not in model.examples.slots and id not in logged]:
        others = f" (nor {len(unknown) - 1} more of those given)" * (len(unknown) > 1)
        raise NotFoundError(
            f'The model has no example "{unknown[0]}"{others}. Nothing was forgotten.'
        )
    if not ids:
        return pending
    model = editing.forget(model, held)
    after = correcting.carried_over(Predictor(model), without_traces(model, set(ids)))
    return erasing(replace(pending, commit=after), ids, reader)


def erasing(pending: Pending, ids: Collection[str], reader: CommitReader) -> Pending:
    """With these examples to go from the log, and every version since the first to hold one."""
    path = reader.home
    files = dict(reversed(layout.kept_commits(path).items()))
    files[reader.version] = layout.latest_commit(path) or path
    versions = files.keys() - _versions_before(path, set(ids), pending.commit, [*files.values()])
    return replace(
        pending,
        erased=pending.erased.union(ids),
        erased_versions=pending.erased_versions | versions,
    )


def without_traces(model: Commit, ids: Collection[str]) -> Commit:
    """All that is derived from text is made afresh from the examples that are left.

    Cross-validation and thresholds stay, so this is quicker than a refit, and moves answers less.
    """
    examples, old = model.examples, model.statistics
    is_used = old.frequencies > 0
    numbers = (np.cumsum(is_used) - 1).astype(np.int32)
    dictionary = TermDictionary(map(model.dictionary.terms.__getitem__, np.flatnonzero(is_used)))
    counts = examples.counts._replace(terms=numbers[examples.counts.terms])
    examples = replace(
        examples, counts=counts, dictionary=dictionary, words=_words(model, dictionary)
    )
    meta = old.meta_documents._replace(indices=numbers[old.meta_documents.indices])
    training = examples.training(old.config, meta)
    linkage = model.linkage
    return replace(
        model,
        examples=examples,
        statistics=training.statistics,
        sources={name: old.refitted(training) for name, old in model.sources.items()},
        linkage=linkage and msgspec.structs.replace(linkage, graph=linkage.graph.without(ids)),
        fit=copy.copy(model.fit),  # Terms have new numbers.
    )


def _words(model: Commit, dictionary: TermDictionary) -> Words:
    """The words of the remaining texts. They only spare readers work, so any may be left out."""
    table = WordTable(model.analyzer, dictionary, Words.empty())
    in_use = model.examples.batch.take(np.flatnonzero(model.examples.kinds > Kind.IDLE))
    for batch in batches(in_use.texts):
        table.count(batch)
        if table.is_full:
            break
    return Words.empty() if table.new_terms() else table.words()


def _logged(reader: CommitReader) -> set[str]:
    return {id for entry in log.read_log(reader) for id in entry.changes.examples if id}


def _versions_before(path: Path, ids: set[str], now: Commit, files: list[Path]) -> list[str]:
    """Of commits from the oldest on, those before the first that knows an id or cannot be read.

    An unlabelled text has no id to tell by. One that the model has since lost became an example.
    """
    clean, earlier = [], None
    with ExitStack() as stack, suppress(ModelError):
        for file in files:
            reader = stack.enter_context(closing(CommitReader(path, file)))
            model = read_commit(reader, earlier)
            linked = model.linkage.graph.ids if model.linkage else ()
            if not all(map(ids.isdisjoint, (model.examples.ids, linked, _logged(reader)))):
                break
            if any(
                id.startswith(POOLED) for id in model.examples.slots.keys() - now.examples.slots
            ):
                break
            clean.append(reader.version)
            earlier = model, reader
    return clean
