"""What a model was asked to be, beside its examples, vocabulary, rules and links.

A new setting is a field here, with a line in `of` and in `sources.train_from`. The log, `diff`
and the exported sources then carry it.
"""

from typing import Any, Self

import msgspec

from lucene_mles.evidence.encoder.runtime import EncoderId
from lucene_mles.evidence.encoder.source import Encoder
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.model.commit import Commit


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    config: IndexConfig = IndexConfig()
    fields: tuple[str, ...] = ()
    link_models: tuple[str, ...] = ()
    link_direction: str = "in"
    encoder: EncoderId | None = None
    single_label: bool = False
    precision: float | None = None

    @classmethod
    def of(cls, model: Commit) -> Self:
        links, encoder = model.linkage, model.sources.get(Encoder.name)
        return cls(
            config=model.config,
            fields=model.examples.fields,
            link_models=tuple(links.models) if links else (),
            link_direction=links.direction if links else "in",
            encoder=encoder.id if isinstance(encoder, Encoder) else None,
            single_label=model.policy.single_label,
            precision=model.policy.precision,
        )

    def by_name(self) -> dict[str, Any]:
        """With the configuration's keys among the others."""
        values = msgspec.structs.asdict(self)
        return msgspec.structs.asdict(values.pop("config")) | values
