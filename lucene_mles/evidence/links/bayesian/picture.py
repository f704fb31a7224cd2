"""The network as SVG: a row per category, with its LC on the left and its C on the right."""

import unicodedata
from html import escape

import numpy as np

from lucene_mles.errors import NotFoundError, did_you_mean
from lucene_mles.evidence.links.bayesian.network import LinkNetwork

MAX_ROWS = 16
_WIDTH, _TOP, _ROW = 1100, 140, 44
_BOX_WIDTH, _BOX_HEIGHT, _BOX_LETTERS = 230, 28, 28
_LEFT = {"LC": 190, "C": 680}
_COLOURS = {"raises": "#1f6fb4", "lowers": "#d1600f"}


def draw_network(network: LinkNetwork, ids: list[str], around: str | None) -> str:
    """`ids` are those of the modelled categories."""
    shown, caption = _choose(network, ids, around)
    boxes = {
        place + shift: (kind, _TOP + row * _ROW)
        for kind, shift in (("C", 0), ("LC", len(ids)))
        for row, place in enumerate(shown)
    }
    arcs = [
        _arc(boxes[parent], boxes[child], bit, _effect(network, child, bit))
        for child in boxes
        for bit, parent in enumerate(network.parents_of(child))
        if parent in boxes
    ]
    height = _TOP + len(shown) * _ROW
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
        f'viewBox="0 0 {_WIDTH} {height}" font-family="sans-serif" font-size="13">',
        *(
            f'<marker id="{name}" viewBox="0 0 10 10" refX="9" refY="5" orient="auto" '
            'markerUnits="userSpaceOnUse" markerWidth="9" markerHeight="9">'
            f'<path d="M0 0L10 5L0 10z" fill="{colour}"/></marker>'
            for name, colour in _COLOURS.items()
        ),
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="24" y="32" font-size="18">Bayesian network of categories and links</text>',
        f'<text x="24" y="56">{_text(caption)} {len(arcs):,} of the '
        f"{(network.parents >= 0).sum():,} arcs are shown.</text>",
        '<text x="24" y="76">On average a parent '
        + " or ".join(f'<tspan fill="{c}">{n}</tspan>' for n, c in _COLOURS.items())
        + " (dashed) the odds of its child; the thicker the arc, the more.</text>",
        _label("LC", _TOP - 32, "LC: linked with a document of", bold=True),
        _label("C", _TOP - 32, "C: the document belongs to", bold=True),
        *arcs,
        *(_box(*box, ids[variable % len(ids)], around) for variable, box in boxes.items()),
        "</svg>\n",
    ]
    return "\n".join(parts)


def _choose(network: LinkNetwork, ids: list[str], around: str | None) -> tuple[list[int], str]:
    """The places in `ids` to show, and a sentence that says which they are."""
    largest = np.argsort(-network.sizes, kind="stable").tolist()
    if around is None:
        which = f"The {MAX_ROWS} largest of the" if len(ids) > MAX_ROWS else "All"
        return largest[:MAX_ROWS], f"{which} {len(ids):,} modelled categories."
    if around not in ids:
        raise NotFoundError(
            f'The Bayesian network has no category "{around}".{did_you_mean(around, ids)}'
        )
    centre = ids.index(around)
    children, bits = np.nonzero(network.parents >= 0)
    ends = np.column_stack([children, network.parents[children, bits]]) % len(ids)
    joined = set(ends[(ends == centre).any(axis=1)].ravel().tolist()) - {centre}
    others = [place for place in largest if place in joined][: MAX_ROWS - 1]
    which = f"the {len(others)} largest of the" if len(others) < len(joined) else "the"
    caption = f"{_shorten(around)} and {which} {len(joined):,} categories joined to it by an arc."
    others.insert(len(others) // 2, centre)
    return others, caption


def _effect(network: LinkNetwork, child: int, bit: int) -> float:
    """The log odds ratio for one parent, averaged over the others' states as if independent."""
    parents = network.parents_of(child)
    states = np.arange(2 ** len(parents))
    shares = np.ones(len(states))
    for other, parent in enumerate(parents):
        prior = network.marginals[parent]
        shares *= np.where(states >> other & 1, prior, 1 - prior)
    true = (states >> bit & 1).astype(bool)
    chances = network.tables[child, states]
    off, on = (np.average(chances[side], weights=shares[side]) for side in (~true, true))
    return float(np.log(on / (1 - on)) - np.log(off / (1 - off)))


def _arc(parent: tuple[str, int], child: tuple[str, int], bit: int, effect: float) -> str:
    """Between the columns it runs straight across; within one it bends round the outside."""
    within = parent[0] == child[0]
    x1, x2 = (_LEFT[kind] + _BOX_WIDTH * ((kind == "C") == within) for kind, _ in (parent, child))
    y1, y2 = parent[1] + _BOX_HEIGHT - 3, child[1] + 3 + 7 * bit
    path = f"M{x1} {y1}L{x2} {y2}"
    if within:
        bend = x1 + (30 + abs(y2 - y1) * 0.3) * (1 if child[0] == "C" else -1)
        path = f"M{x1} {y1}C{bend:.0f} {y1} {bend:.0f} {y2} {x2} {y2}"
    name, dashes = ("raises", "none") if effect >= 0 else ("lowers", "5 3")
    return (
        f'<path d="{path}" fill="none" stroke="{_COLOURS[name]}" stroke-opacity="0.7" '
        f'stroke-width="{min(0.7 + abs(effect) / 3, 3):.1f}" stroke-dasharray="{dashes}" '
        f'marker-end="url(#{name})"/>'
    )


def _box(kind: str, top: int, category: str, around: str | None) -> str:
    fill = "#ffe9a8" if category == around else "#e6f0fa" if kind == "C" else "#f1f1f1"
    return (
        f'<g><title>{_text(category)}</title><rect x="{_LEFT[kind]}" y="{top}" rx="5" '
        f'width="{_BOX_WIDTH}" height="{_BOX_HEIGHT}" fill="{fill}" stroke="#888"/>'
        f"{_label(kind, top, _shorten(category))}</g>"
    )


def _label(kind: str, top: int, text: str, bold: bool = False) -> str:
    return (
        f'<text x="{_LEFT[kind] + _BOX_WIDTH // 2}" y="{top + 19}" text-anchor="middle" '
        f'font-weight="{"bold" if bold else "normal"}">{_text(text)}</text>'
    )


def _shorten(category: str) -> str:
    """Keep the end, which is where URIs and paths differ."""
    wide = any(unicodedata.east_asian_width(letter) in "WF" for letter in category)
    room = _BOX_LETTERS // 2 if wide else _BOX_LETTERS
    return category if len(category) <= room else "…" + category[1 - room :]


def _text(text: str) -> str:
    """XML has no way to write most control characters."""
    return escape("".join(letter if letter.isprintable() else "\ufffd" for letter in text))
