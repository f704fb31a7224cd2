"""The methods that a model's sources give, and how each variant of them is thresholded."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from lucene_mles.core.options import Variant
from lucene_mles.decision.blend import Blend
from lucene_mles.decision.cascade import FULL, Cascade
from lucene_mles.evidence.method import FittedMethod, Method, Scale, Thresholding
from lucene_mles.evidence.registry import SOURCES
from lucene_mles.evidence.source import Source

NETWORK_SHRINKAGE = 30


def methods_of(sources: Mapping[str, Source]) -> dict[str, Method]:
    """Each source that can answer alone, and then the blend."""
    alone: dict[str, Method] = {
        name: each for name, each in sources.items() if isinstance(each, Method)
    }
    blended = [each for each in sources.values() if each.features]
    return alone | {
        Blend.name: (Cascade if any(each.is_costly for each in blended) else Blend)(blended)
    }


def fitted_methods(sources: Mapping[str, Source]) -> dict[str, FittedMethod]:
    """The same, with a cascade as its two blends."""
    methods: dict[str, Any] = methods_of(sources)
    if isinstance(both := methods[Blend.name], Cascade):
        methods |= {Blend.name: both.quick, FULL: both.full}
    return methods


@cache
def thresholding_of(variant: Variant) -> Thresholding:
    if variant.link_model == "bn":
        return Thresholding(Scale.ODDS, Blend.thresholding.default, NETWORK_SHRINKAGE)
    kind: Any = (
        Blend if variant.link_model or variant.method == Blend.name else SOURCES[variant.method]
    )
    return kind.thresholding
