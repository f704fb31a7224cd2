"""The records of an earlier format as those of today's. The next edit then stores them so."""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from lucene_mles.core import ragged, varints
from lucene_mles.core.packing import pack, unpack
from lucene_mles.core.ragged import Rows
from lucene_mles.core.records import Bodies, Record, require_rows, row_records
from lucene_mles.lucene.analysis.config import FORMAT_1_ANALYSIS
from lucene_mles.model.examples import Block
from lucene_mles.rules.rule_set import RuleSet
from lucene_mles.rules.terms import with_colons_escaped

_Fields = dict[str, msgspec.Raw]
_BY_RARITY = "linear margin", "linear saturated", "linear share", "knn saturated", "knn share"
_BLEND_COLUMNS = [
    *(
        f"{name}, {of}"
        for name in (*_BY_RARITY, "knn squared", "linear best")
        for of in ("rare", "common")
    ),
    *("knn best", "rarity", "rivals", "constant", "most strangeness", "usual nearness"),
]


def from_format_1(bodies: Bodies) -> Iterator[tuple[str, int, Any]]:
    for kind in ("words", "vocabulary", "terms", "examples"):
        yield from ((kind, number, body) for number, body in bodies[kind].items())
    for kind, number, body in _changed_since_format_1(bodies):
        yield kind, number, pack(body)


def _changed_since_format_1(bodies: Bodies) -> Iterator[Record]:
    config, categories, terms, slots, changes = unpack(bodies["settings"][0], list[Any])
    config |= FORMAT_1_ANALYSIS
    ids, *packed, weights = zip(
        *(
            unpack(each, tuple[str, bytes, bytes, bytes, bytes])
            for each in bodies["category"].values()
        ),
        strict=True,
    )
    counts = Rows(
        *varints.decode(packed[0], as_gaps=True), varints.decode(packed[1], as_gaps=False)[1]
    )
    linear = Rows(*varints.decode(packed[2], as_gaps=True), np.frombuffer(b"".join(weights), "<f4"))
    yield Record("categories", 0, ids)
    yield from row_records("counts", None, counts, categories)
    yield from row_records("linear.weights", None, linear, categories)
    yield Record("linear.step", 0, categories // 2048 + 1)

    yield Record("rules", 0, with_colons_escaped(unpack(bodies["rules"][0], RuleSet)))

    fit = unpack(bodies["fit"][0], _Fields)
    held_out = unpack(fit.pop("held_out"), np.ndarray)
    parameters = unpack(fit.pop("parameters"), dict[str, np.ndarray])
    calibrations = {
        name: {"floor": each[0]} if each.size == 1 else {} for name, each in parameters.items()
    }
    calibrations["blend"] = {
        f"{kind}: {name}": value
        for kind, row in zip(("documents", "queries"), parameters["blend"], strict=True)
        for name, value in zip(_BLEND_COLUMNS, row, strict=True)
    }
    yield Record(
        "fit", 0, fit | {"calibrations": calibrations, "categories": categories, "slots": slots}
    )

    blocks = (unpack(body, Block) for body in bodies["examples"].values())
    is_present, is_scored = np.array([bool(id) for block in blocks for id in block.ids], bool), {}
    for name, (rows, candidates) in unpack(
        bodies["trials"][0], dict[str, tuple[np.ndarray, Rows]]
    ).items():
        require_rows("held-out examples", candidates, len(rows), categories, np.float32)
        kept = np.flatnonzero(is_present[held_out[rows]])
        own = held_out[rows[kept]]
        is_scored[_variant(name)] = np.packbits(np.isin(np.arange(slots), own))
        by_slot = ragged.spread(ragged.take(candidates, kept), own, slots)
        yield from row_records(f"held-out.{name}", None, by_slot, slots + 1)
    thresholds = {
        _variant(name): each | {"levels": each["thresholds"]}
        for name, each in unpack(bodies["cuts"][0], dict[str, _Fields]).items()
    }
    yield Record("thresholds", 0, thresholds)

    linkage: Any = unpack(bodies["linkage"][0], _Fields | None)  # type: ignore[arg-type]
    for key in ("coefficients", "gains") if linkage else ():
        linkage[key] = {
            _variant(name): each for name, each in unpack(linkage[key], _Fields).items()
        }
    yield Record("linkage", 0, linkage)
    sources = ["linear", "knn", "nb", "or-gate", "corrections"]
    yield Record("settings", 0, (config, categories, terms, slots, changes, (), sources, is_scored))


def _variant(name: str) -> tuple[str, str]:
    return name.partition("+")[::2]
