"""Links between documents, by id."""

import os
from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from lucene_mles.core.documents import clean_id
from lucene_mles.core.ragged import Rows, offsets, take
from lucene_mles.errors import InputError
from lucene_mles.readers.links import read_links


class LinkCounts(NamedTuple):
    """What became of a file's links. Repeats and self-links are ignored."""

    links: int
    repeated: int
    self_links: int
    unknown_ids: int

    def __str__(self) -> str:
        return (
            f"{self.links:,} links; {self.repeated:,} repeated and {self.self_links:,} self-links "
            f"ignored; {self.unknown_ids:,} ids belong to no known document"
        )


class Links(msgspec.Struct, dict=True):
    """A directed graph without repeats or self-links. Make one with `Links.of`, and reuse it."""

    ids: list[str]
    sources: np.ndarray
    targets: np.ndarray
    repeated: int = 0
    self_links: int = 0
    origin: str = ""

    @classmethod
    def of(cls, links: "LinkSource") -> "Links":
        """From a file's path, or (source id, target id) pairs."""
        if isinstance(links, Links):
            return links
        if isinstance(links, str | os.PathLike):
            return cls.read(links)
        return cls._from_pairs(((clean_id(source), clean_id(target)) for source, target in links))

    @classmethod
    def read(cls, file: str | os.PathLike[str], encoding: str = "utf-8") -> "Links":
        return cls._from_pairs(read_links(file, encoding), os.fspath(file))

    @classmethod
    def _from_pairs(cls, pairs: Iterable[tuple[str, str]], origin: str = "") -> "Links":
        numbers: dict[str, int] = {}
        ends = array("q", (numbers.setdefault(id, len(numbers)) for pair in pairs for id in pair))
        sources, targets = np.array(ends, np.int64).reshape(-1, 2).T
        proper = (sources << 32 | targets)[sources != targets]
        distinct = np.unique(proper)
        return cls(
            list(numbers),
            (distinct >> 32).astype(np.int32),
            distinct.astype(np.int32),
            len(proper) - len(distinct),
            len(sources) - len(proper),
            origin,
        )

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {id: number for number, id in enumerate(self.ids)}

    @cached_property
    def degrees(self) -> np.ndarray:
        return np.bincount(np.append(self.sources, self.targets), minlength=len(self.ids))

    def neighbours(self, ids: Sequence[str]) -> list[Rows]:
        """For these documents, the nodes that link to them, and the nodes they link to."""
        nodes = np.array([self.numbers.get(id, len(self.ids)) for id in ids], np.int64)
        return [take(side, nodes) for side in self._sides]

    def touching(self, ids: Collection[str]) -> "Links":
        """Only the links with an end among `ids`, with nodes in order of id."""
        is_wanted = np.array([id in ids for id in self.ids], bool)
        kept = is_wanted[self.sources] | is_wanted[self.targets]
        sources, targets = self.sources[kept], self.targets[kept]
        nodes = sorted(np.union1d(sources, targets).tolist(), key=self.ids.__getitem__)
        renumbered = np.zeros(len(self.ids), np.int32)
        renumbered[nodes] = np.arange(len(nodes))
        return Links([self.ids[node] for node in nodes], renumbered[sources], renumbered[targets])

    def without(self, ids: Collection[str]) -> "Links":
        """Nodes keep their numbers. These lose their links, and get an id that no document has."""
        is_gone = np.array([id in ids for id in self.ids], bool)
        kept = ~is_gone[self.sources] & ~is_gone[self.targets]
        names = [f" {node}" if id in ids else id for node, id in enumerate(self.ids)]
        return Links(names, self.sources[kept], self.targets[kept])

    def pairs(self) -> Iterator[tuple[str, str]]:
        ends = (map(self.ids.__getitem__, each.tolist()) for each in (self.sources, self.targets))
        return zip(*ends, strict=True)

    def count(self, *known: Collection[str]) -> LinkCounts:
        """Beside the ids of the documents at hand."""
        unknown = sum(not any(id in ids for ids in known) for id in self.ids)
        return LinkCounts(len(self.sources), self.repeated, self.self_links, unknown)

    def require_match(self, *known: Collection[str]) -> None:
        """No link at all is fine from a program, but a file is expected to hold some."""
        if any(id in ids for ids in known for id in self.ids) or not (self.ids or self.origin):
            return
        sample = f'Its first id is "{self.ids[0]}"' if self.ids else "It is empty"
        raise InputError(
            f"{self.origin or 'The list of links'}: no link matches any document. {sample}; "
            "a link is a source document's id and a target document's id."
        )

    @cached_property
    def _sides(self) -> list[Rows]:
        """With an empty row last, for documents outside the graph."""
        sides = []
        for own, other in ((self.targets, self.sources), (self.sources, self.targets)):
            indptr = offsets(np.bincount(own, minlength=len(self.ids) + 1))
            sides.append(
                Rows(indptr, other[np.lexsort((other, own))], np.ones(len(own), np.float32))
            )
        return sides


LinkSource = Links | str | os.PathLike[str] | Iterable[tuple[str, str]]
