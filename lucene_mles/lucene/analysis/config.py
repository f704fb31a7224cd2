"""Index configurations: how a model analyses and weighs text."""

import os
from typing import Annotated, Any, Literal

import msgspec

from lucene_mles.core import limits
from lucene_mles.core.shipped import shipped_file
from lucene_mles.core.toml import parse_toml
from lucene_mles.errors import InputError
from lucene_mles.lucene.analysis import languages

# With these, analysis is that of Lucene's stock analyser, as in every model of format 1.
FORMAT_1_ANALYSIS: dict[str, Any] = dict.fromkeys(
    ("clean_text", "fold_accents", "keep_negations", "acronyms"), False
)


class IndexConfig(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The keys are described in `index_config/default.toml`."""

    language: str = "en"
    stemmer: Literal["default", "krovetz", "none"] = "default"
    stop_words: bool | tuple[str, ...] = True
    word_pairs: bool = False
    title_weight: Annotated[float, msgspec.Meta(ge=1, le=100)] = 2.0
    lead_weight: Annotated[float, msgspec.Meta(ge=1, le=100)] = 4.0
    query_size: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 200
    clean_text: bool = True
    fold_accents: bool = True
    keep_negations: bool = True
    acronyms: bool | tuple[str, ...] = True

    def __post_init__(self) -> None:
        if self.language not in languages.LANGUAGES:
            raise InputError(
                f'Lucene has no analyser for the language "{self.language}". Choose from '
                f'{", ".join(languages.LANGUAGES)}; "und" suits any language written with spaces.'
            )
        if self.stemmer == "krovetz" and self.language != "en":
            raise InputError("The Krovetz stemmer is for English only.")
        if self.stemmer != "default" and self.language in languages.FIXED:
            raise InputError(f'The "{self.language}" analyser\'s stemmer is fixed.')
        for acronym in () if isinstance(self.acronyms, bool) else self.acronyms:
            if not (acronym.isalpha() and acronym.isupper() and len(acronym) > 1):
                raise InputError(f'An acronym is two or more capital letters, not "{acronym}".')


def load_config(
    config: IndexConfig | str | os.PathLike[str] = "default", language: str | None = None
) -> IndexConfig:
    """A configuration by shipped name or file, with its language overridden if one is given."""
    if not isinstance(config, IndexConfig):
        file = shipped_file("index_config", config)
        limits.CONFIG_FILE.check(file.stat().st_size, str(file))
        try:
            keys = parse_toml(file.read_text("utf-8-sig"), str(file))
            config = msgspec.convert(keys, IndexConfig)
        except InputError:
            raise
        except (ValueError, msgspec.ValidationError) as error:
            raise InputError(f"{file}: {error}") from error
    if language is None:
        return config
    code = language.lower().replace("_", "-")
    if code not in languages.LANGUAGES:
        code = code.partition("-")[0]
    return msgspec.structs.replace(config, language=languages.ALIASES.get(code, code))
