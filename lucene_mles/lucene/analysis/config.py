"""Index configurations: how a model analyses and weighs text."""

import os
from typing import Annotated, Literal

import msgspec

from lucene_mles.core.shipped import shipped_file
from lucene_mles.errors import InputError
from lucene_mles.lucene.analysis import languages


class IndexConfig(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The keys are described in `index_config/default.toml`."""

    language: str = "en"
    stemmer: Literal["default", "krovetz", "none"] = "default"
    stop_words: bool | tuple[str, ...] = True
    word_pairs: bool = False
    title_weight: Annotated[float, msgspec.Meta(ge=1, le=100)] = 2.0
    lead_weight: Annotated[float, msgspec.Meta(ge=1, le=100)] = 4.0
    query_size: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 200

    def __post_init__(self) -> None:
        if self.language not in languages.ANALYZERS:
            raise InputError(
                f'Lucene has no analyser for the language "{self.language}". Choose from '
                f'{", ".join(languages.ANALYZERS)}; "und" suits any language written with spaces.'
            )
        if self.stemmer == "krovetz" and self.language != "en":
            raise InputError("The Krovetz stemmer is for English only.")
        is_customised = self.stemmer != "default" or self.stop_words is not True
        if is_customised and self.language in languages.FIXED:
            raise InputError(f'The "{self.language}" analyser\'s stemmer and stop words are fixed.')


def load_config(
    config: IndexConfig | str | os.PathLike[str] = "default", language: str | None = None
) -> IndexConfig:
    """A configuration by shipped name or file, with its language overridden if one is given."""
    if not isinstance(config, IndexConfig):
        file = shipped_file("index_config", config)
        try:
            config = msgspec.toml.decode(file.read_text("utf-8-sig"), type=IndexConfig)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise InputError(f"{file}: {error}") from error
    if language is None:
        return config
    code = language.lower().replace("_", "-")
    if code not in languages.ANALYZERS:
        code = code.partition("-")[0]
    return msgspec.structs.replace(config, language=code)
