"""What differs between two commits, by name."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec
import numpy as np

from lucene_mles.core import ragged
from lucene_mles.model.commit import Commit
from lucene_mles.model.settings import Settings

EXCERPT = 60


class Names(msgspec.Struct, frozen=True, omit_defaults=True):
    """Each sorted. In the log, the id of a forgotten example is ""."""

    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[str]:
        return iter(self.added + self.removed + self.changed)

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed)

    @classmethod
    def between(cls, old: Mapping[str, Any], new: Mapping[str, Any]) -> "Names":
        if old is new:
            return cls()
        return cls(
            tuple(sorted(new.keys() - old.keys())),
            tuple(sorted(old.keys() - new.keys())),
            tuple(sorted(name for name in old.keys() & new.keys() if old[name] != new[name])),
        )


class Difference(msgspec.Struct, frozen=True):
    """`concepts` are the vocabulary's, and `lists` the rules' named lists. Links are counted."""

    categories: Names = Names()
    concepts: Names = Names()
    rules: Names = Names()
    lists: Names = Names()
    examples: Names = Names()
    settings: Names = Names()
    links_added: int = 0
    links_removed: int = 0

    def __bool__(self) -> bool:
        return any(msgspec.structs.astuple(self))

    def by_kind(self) -> dict[str, Names]:
        """The kinds of thing that differ."""
        parts = msgspec.structs.asdict(self).items()
        return {kind: names for kind, names in parts if isinstance(names, Names) and names}


class Detail(msgspec.Struct, frozen=True):
    """One thing that was added, removed or changed, with its parts on either side."""

    kind: str
    change: str
    id: str
    before: dict[str, Any]
    after: dict[str, Any]


def difference(old: Commit, new: Commit, *, is_edit: bool = False) -> Difference:
    """With `is_edit`, numbers mean the same in both, and only changed slots are looked at.

    A renamed category keeps its number, so then its examples do not count as changed.
    """
    return Difference(
        Names() if old.taxonomy is new.taxonomy else Names.between(*map(_categories, (old, new))),
        Names.between(old.vocabulary.concepts, new.vocabulary.concepts),
        Names.between(old.rules.rules, new.rules.rules),
        Names.between(old.rules.lists, new.rules.lists),
        _changed_examples(old, new, is_edit),
        Names.between(Settings.of(old).by_name(), Settings.of(new).by_name()),
        *map(len, _changed_links(old, new)),
    )


def beginning(model: Commit) -> Difference:
    """A first commit's categories and rules. Its examples and concepts would only swell the log."""
    return Difference(
        categories=Names.between({}, model.numbers),
        rules=Names.between({}, model.rules.rules),
        lists=Names.between({}, model.rules.lists),
    )


def details(old: Commit, new: Commit) -> Iterator[Detail]:
    for kind, names in difference(old, new).by_kind().items():
        for change in Names.__struct_fields__:
            for id in getattr(names, change):
                before = _parts(old, kind, id) if change != "added" else {}
                after = _parts(new, kind, id) if change != "removed" else {}
                yield Detail(kind, change, id, before, after)
    for change, links in zip(("added", "removed"), _changed_links(old, new), strict=True):
        yield from (Detail("links", change, " -> ".join(link), {}, {}) for link in sorted(links))


def _parts(model: Commit, kind: str, id: str) -> dict[str, Any]:
    if kind == "examples":
        example = model.document(model.examples.slots[id])
        text = " ".join(example.text[: 10 * EXCERPT].split())[:EXCERPT]
        return {"labels": sorted(example.labels), "text": text, "length": len(example.text)}
    if kind == "categories":
        return {"examples": int(model.sizes[model.numbers[id]])}
    if kind == "settings":
        return {"value": Settings.of(model).by_name()[id]}
    if kind == "lists":
        return {"terms": model.rules.lists[id]}
    parts = msgspec.to_builtins(
        (model.rules.rules if kind == "rules" else model.vocabulary.concepts)[id]
    )
    return {key: value for key, value in parts.items() if key != "id"}


def _changed_links(old: Commit, new: Commit) -> tuple[set[tuple[str, str]], ...]:
    """Those added, and those removed."""
    graphs = [model.linkage and model.linkage.graph for model in (old, new)]
    is_same = graphs[0] is graphs[1]
    before, after = (set(each.pairs() if each and not is_same else ()) for each in graphs)
    return after - before, before - after


def _categories(model: Commit) -> dict[str, None]:
    return dict.fromkeys(model.numbers)


def _changed_examples(old: Commit, new: Commit, is_edit: bool) -> Names:
    before, after = old.examples, new.examples
    if before is after:
        return Names()
    if not is_edit:
        return Names.between(*(_contents(m, range(len(m.examples.ids))) for m in (old, new)))
    relabelled = ragged.changed_rows(ragged.padded(before.labels, len(after.ids)), after.labels)
    slots = np.union1d(ragged.changed_items(before.ids, after.ids), relabelled)
    earlier = slots[slots < len(before.ids)]
    return Names.between(_contents(old, earlier.tolist()), _contents(new, slots.tolist()))


class _Content:
    """Equal for equal examples. Their bytes mostly are too, and then need no unpacking."""

    def __init__(self, model: Commit, slot: int) -> None:
        self.model, self.slot, self.packed = model, slot, model.examples.packed_texts[slot]
        self.labels = {model.categories[at] for at in model.examples.labels.row(slot)[0].tolist()}

    def __eq__(self, other: Any) -> bool:
        is_same = self.packed and self.packed == other.packed
        return self.labels == other.labels and (is_same or self._text() == other._text())

    def _text(self) -> object:
        examples = self.model.examples
        if self.packed:
            return examples.document(self.slot)
        _, terms, counts, _ = ragged.span(examples.counts, self.slot, self.slot + 1)
        return [examples.dictionary.terms[term] for term in terms.tolist()], counts.tolist()


def _contents(model: Commit, slots: Iterable[int]) -> dict[str, _Content]:
    ids = model.examples.ids  # A seed's begins with a space, and an empty slot's is "".
    return {ids[slot]: _Content(model, slot) for slot in slots if ids[slot][:1].strip()}
