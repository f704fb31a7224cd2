"""The parents of a table's concepts: named in a column, or shown by paths or by levels."""

import logging
import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from lucene_mles.core import limits
from lucene_mles.core.documents import clean_id
from lucene_mles.core.vocabulary import Concept
from lucene_mles.errors import InputError, did_you_mean
from lucene_mles.readers.labels import STEP
from lucene_mles.readers.sources import Source

log = logging.getLogger(__name__)

_NO_PARENT = ("0", "-1", "-", "null", "none", "nan", "na", "n/a", "\\n", "root")


class Entry(NamedTuple):
    """A row's concept, whose parents are as the row spells them."""

    line: int
    concept: Concept
    path: tuple[str, ...]
    depth: int | None


def linked(source: Source, entries: list[Entry], language: str) -> list[Concept]:
    """The concepts, with the ids of their parents, all of which exist."""
    by_id: dict[str, Entry] = {}
    for entry in entries:
        first = by_id.setdefault(entry.concept.id, entry)
        if first[1:] != entry[1:]:
            if replace(entry.concept, broader=first.concept.broader) != first.concept or entry.path:
                raise InputError(
                    f'{source.at(entry.line)}: "{entry.concept.id}" is already on line '
                    f"{first.line}. Remove one."
                )
            parents = (*first.concept.broader, *entry.concept.broader)  # A row for each parent.
            by_id[first.concept.id] = first._replace(
                concept=replace(first.concept, broader=parents)
            )
    entries = list(by_id.values())
    by_path = {entry.path: entry.concept.id for entry in reversed(entries) if entry.path}
    if not any(entry.concept.broader for entry in entries):
        entries = [*_unlisted(source, entries, by_path, language), *entries]
    elif by_path:  # The column of parents leads, and the paths mend its gaps.
        entries = [_mended(entry, by_id, by_path) for entry in entries]
        by_path = {}
    named: dict[str, list[str]] = {}
    for id, entry in by_id.items():
        for name in set(entry.concept.names.values()):
            named.setdefault(name, []).append(id)

    def parents_of(entry: Entry) -> Iterator[str]:
        if entry.path[:-1] in by_path:
            yield by_path[entry.path[:-1]]
        for parent in entry.concept.broader:
            ids = re.split(
                ", ?", parent.removesuffix(".0")
            )  # pandas makes floats of a gappy column.
            if parent in by_id:
                yield parent
            elif len(named.get(parent, ())) == 1:
                yield named[parent][0]
            elif all(id in by_id for id in ids):
                yield from ids
            elif parent.lower() not in _NO_PARENT:
                cause = "several concepts" if parent in named else "no concept"
                hint = did_you_mean(parent, list(by_id)[:5000])
                raise InputError(
                    f'{source.at(entry.line)}: the parent "{parent}" names {cause}.{hint} '
                    "Give a concept's id, or add a row for the parent."
                )

    outlined = _outlined(source, entries)
    concepts = []
    for entry in entries:
        id = entry.concept.id
        parents = tuple(parents_of(entry)) or outlined.get(id, ())
        broader = tuple(parent for parent in dict.fromkeys(parents) if parent != id)
        concepts.append(replace(entry.concept, broader=broader))
    return concepts


def _mended(entry: Entry, by_id: dict[str, Entry], by_path: dict[tuple[str, ...], str]) -> Entry:
    is_sound = entry.concept.broader and all(id in by_id for id in entry.concept.broader)
    if is_sound or entry.path[:-1] not in by_path:
        return entry
    return entry._replace(concept=replace(entry.concept, broader=(by_path[entry.path[:-1]],)))


def _unlisted(
    source: Source, entries: list[Entry], by_path: dict[tuple[str, ...], str], language: str
) -> list[Entry]:
    """The concepts that paths only pass through, which this adds to `by_path`.

    A file that gives ids to some parents should do so for all: a missing one is misspelt.
    """
    has_ids = any(STEP.join(path) != id for path, id in by_path.items())
    lists_parents = has_ids and any(path[:-1] in by_path for path in by_path)
    added = []
    for entry in entries:
        path = entry.path[:-1]
        while path and path not in by_path:
            if lists_parents:
                raise InputError(
                    f'{source.at(entry.line)}: the parent "{STEP.join(path)}" has no row. '
                    "Correct the path, or add one."
                )
            by_path[path] = id = clean_id(STEP.join(path))
            added.append(Entry(entry.line, Concept(id, {language: path[-1]}), path, None))
            limits.CATEGORIES.check(len(added), source.name)
            path = path[:-1]
    return added


def _outlined(source: Source, entries: list[Entry]) -> dict[str, tuple[str, ...]]:
    """With a column of depths, the parent of K1-1 is K1; else it is the last row one level up."""
    depths = {e.concept.id: e.depth for e in entries if e.depth is not None and not e.path}
    order = list(depths.values())
    top, bottom = min(order, default=0), max(order, default=0)
    upper = [depth for depth in order if depth < bottom]
    is_outline = order != sorted(order) or len(set(upper)) == len(upper)  # Not sorted by level.
    parents: dict[str, tuple[str, ...]] = {}
    last: dict[int, str] = {}
    for id, depth in depths.items():
        last[depth] = id
        if depths.get(stem := re.sub(r"[\W_][^\W_]+$", "", id)) == depth - 1:
            parents[id] = (stem,)
        elif is_outline and depth - 1 in last:
            parents[id] = (last[depth - 1],)
        elif depth > top:
            log.warning('%s: the levels show no parent for "%s", so none is read.', source.name, id)
            return {}
    return parents
