"""The network for other tools and for people. `category_ids[n]` is the id of category number n."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from lucene_mles.errors import InputError
from lucene_mles.evidence.links.bayesian.network import LinkNetwork
from lucene_mles.evidence.links.bayesian.picture import draw_network

if TYPE_CHECKING:
    from pgmpy.models import DiscreteBayesianNetwork

STATES = ["no", "yes"]


def to_pgmpy(network: LinkNetwork, category_ids: Sequence[str]) -> "DiscreteBayesianNetwork":
    """A model with variables such as "C[wheat]" and "LC[wheat]", each "no" or "yes"."""
    ids = _modelled_ids(network, category_ids)
    return _model(network, [f"{kind}[{name}]" for kind in ("C", "LC") for name in ids])


def write_bif(network: LinkNetwork, category_ids: Sequence[str], path: str | Path) -> None:
    """BIF allows few characters in names, so "role/program" has the variables C_role_program and
    LC_role_program. Their property `category` holds the exact id, percent-encoded."""
    from pgmpy.readwrite import BIFWriter

    ids = _modelled_ids(network, category_ids)
    words = _bif_words(ids)
    names = [f"{kind}_{word}" for kind in ("C", "LC") for word in words]
    model = _model(network, names)
    for name, category in zip(names, ids * 2, strict=True):
        model.nodes[name].clear()
        model.nodes[name]["category"] = quote(category, safe="")
    _write(path, str(BIFWriter(model)))


def write_picture(
    network: LinkNetwork, category_ids: Sequence[str], path: str | Path, around: str | None = None
) -> None:
    """An SVG of the largest categories, or of those that share an arc with `around`."""
    _write(path, draw_network(network, _modelled_ids(network, category_ids), around))


def _modelled_ids(network: LinkNetwork, category_ids: Sequence[str]) -> list[str]:
    return [category_ids[category] for category in network.categories]


def _model(network: LinkNetwork, names: list[str]) -> "DiscreteBayesianNetwork":
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    model = DiscreteBayesianNetwork()
    model.name = "links"
    model.add_nodes_from(names)
    tables = []
    for variable, name in enumerate(names):
        # In pgmpy's tables it is the last parent that changes fastest.
        parents = [names[parent] for parent in reversed(network.parents_of(variable))]
        model.add_edges_from([(parent, name) for parent in parents])
        true = network.tables[variable, : 2 ** len(parents)]
        states = dict.fromkeys([name, *parents], STATES)
        tables.append(TabularCPD(name, 2, [1 - true, true], parents, [2] * len(parents), states))
    model.add_cpds(*tables)
    return model


def _bif_words(ids: list[str]) -> list[str]:
    """ASCII words that differ even to pgmpy's reader, which ignores case."""
    words: dict[str, str] = {}
    for category in ids:
        letters = unicodedata.normalize("NFKD", category)
        letters = "".join(letter for letter in letters if not unicodedata.combining(letter))
        stem = re.sub(r"[^A-Za-z0-9-]+", "_", letters)
        # The reader finds these keywords inside names too, if what follows could start a number.
        word = stem = re.sub(r"(table|default)(?=[-0-9eE])", r"\1_", stem)
        repeat = 1
        while word.lower() in words:
            repeat += 1
            word = f"{stem}_{repeat}"
        words[word.lower()] = word
    return list(words.values())


def _write(path: str | Path, text: str) -> None:
    try:
        Path(path).write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from error
