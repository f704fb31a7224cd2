"""Acronyms: U.K. is UK, and one that is spelt like a word, as WHO is, has a term of its own.

Analysis sees one word at a time, and cannot tell an acronym from a headline's capitals. So capitals
mean nothing, except in the few words that are listed.
"""

from collections.abc import Iterable

from lucene_mles import jvm
from lucene_mles.jvm import java
from lucene_mles.lucene.analysis.chain import Step, step

_ENGLISH = ("AIDS", "IT", "OR", "US", "WHO")
# Stored models rely on these lists: a change needs a new format.
BY_LANGUAGE = {"de": ("MIT",), "en": _ENGLISH, "fr": ("AI",), "it": ("AI",), "und": _ENGLISH}

_ONLY_ACRONYMS = (  # Though Lucene's dictionary has them.
    "abc bbc cia ddt dna ecg eec eeg fbi gnp icbm ira lsd mph nato nhs phd pta pvc rna rpm rsvp "
    "sos tnt ufo uhf ussr vat vhf vip"
).split()


def filters(acronyms: Iterable[str]) -> list[Step]:
    """The term of US is u·s, which no word has, and which no stemmer touches."""
    rules = [
        f"{spelling}\t{term}"
        for acronym in dict.fromkeys(acronyms)
        for term in ["·".join(acronym.lower())]
        for spelling in (acronym, ".".join(acronym), ".".join(acronym.lower()), term)
    ]
    undotted = step(
        "patternReplace", pattern=r"\G(\p{L})\.(?=\p{L}(?:\.\p{L})*+$)", replacement="$1"
    )
    return [step("stemmerOverride", dictionary=rules), undotted] if rules else [undotted]


@jvm.exclusive()
def is_english_word(word: str) -> bool:
    """Or the plural of one. The Krovetz stemmer's dictionary is the only one that Lucene has."""
    dictionary = java("org.apache.lucene.analysis.en.KStemmer").dict_ht
    forms = {word, word.removesuffix("s") if len(word) > 3 else word}
    return any(form not in _ONLY_ACRONYMS and dictionary.containsKey(form) for form in forms)
