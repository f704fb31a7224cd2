"""Lucene's language analysers by language code, each taken apart into its factories."""

from typing import NamedTuple

from lucene_mles.lucene.analysis.chain import Step, step

# Places in a language's filters, which a configuration fills.
ACRONYMS, STOP, FOLD = Step("ACRONYMS"), Step("STOP"), Step("FOLD")


class Language(NamedTuple):
    """`negations` are in Lucene's stop list, but change what a short text means, as "yes" does."""

    stock: str
    filters: tuple[Step, ...]
    negations: str = ""
    tokenizer: Step = Step("standard")
    char_filters: tuple[Step, ...] = ()


def _steps(*steps: str | Step) -> tuple[Step, ...]:
    """Each string holds the names of filters without parameters."""
    return tuple(
        part
        for each in steps
        for part in (map(Step, each.split()) if isinstance(each, str) else [each])
    )


def _snowball(language: str) -> Step:
    return step("snowballPorter", language=language)


def _elision(articles: str) -> Step:
    return step("elision", articles=articles.split(), ignoreCase="true")


def _plain(stock: str, *after_stop_words: str | Step, negations: str = "") -> Language:
    return Language(stock, _steps("ACRONYMS lowercase STOP", *after_stop_words), negations)


_DIGITS = "ACRONYMS lowercase decimalDigit"
_CJK = Language("cjk.CJK", _steps("cjkWidth ACRONYMS lowercase cjkBigram STOP"), "no not")
_DUTCH_STEMS = ["fiets\tfiets", "bromfiets\tbromfiets", "ei\teier", "kind\tkinder"]
_FRENCH_ARTICLES = "c d j l m n qu s t jusqu lorsqu puisqu quoiqu"
_ITALIAN_ARTICLES = "c d l m s t v un agl all coll dagl dall degl dell gl negl nell pell sugl sull"
_UKRAINIAN_MARKS = [
    *(f'"\\u{code}" => "\'"' for code in ("2019", "2018", "02BC", "0060", "00B4")),
    *(f'"\\u{code}" => ""' for code in ("0301", "00AD")),
    '"ґ" => "г"',
    '"Ґ" => "Г"',
]

# Accents are folded before stemming, so that a word typed without them has the very same stem;
# after it where most endings have them; and never where they make letters of their own, as in å.
LANGUAGES = {
    "ar": Language("ar.Arabic", _steps(_DIGITS, "STOP arabicNormalization arabicStem"), "لا"),
    "bg": _plain("bg.Bulgarian", "bulgarianStem", negations="не да"),
    "bn": Language(
        "bn.Bengali",
        _steps(_DIGITS, "indicNormalization bengaliNormalization STOP bengaliStem"),
        "না নয় নেই",
    ),
    "ca": Language(
        "ca.Catalan",
        _steps(_elision("d l m n s t"), "ACRONYMS lowercase STOP FOLD", _snowball("Catalan")),
        "no sí",
    ),
    "cjk": _CJK,
    "ckb": Language("ckb.Sorani", _steps("soraniNormalization", _DIGITS, "STOP soraniStem")),
    "cs": _plain("cz.Czech", "FOLD czechStem", negations="ne není"),
    "da": _plain("da.Danish", _snowball("Danish"), negations="ikke"),
    "de": _plain(
        "de.German",
        "germanNormalization FOLD germanLightStem",
        negations="nicht kein keine keinem keinen keiner keines",
    ),
    "el": Language("el.Greek", _steps("ACRONYMS greekLowercase STOP greekStem"), "δεν μη μην"),
    "en": Language(
        "en.English", _steps("englishPossessive ACRONYMS lowercase STOP FOLD porterStem"), "no not"
    ),
    "es": _plain("es.Spanish", "FOLD spanishLightStem", negations="no sí"),
    "et": _plain("et.Estonian", _snowball("Estonian"), negations="ei mitte pole jah"),
    "eu": _plain("eu.Basque", FOLD, _snowball("Basque"), negations="ez bai"),
    "fa": Language(
        "fa.Persian",
        _steps(_DIGITS, "arabicNormalization persianNormalization STOP persianStem"),
        "نه نيست بله",
        char_filters=_steps("persian"),
    ),
    "fi": _plain("fi.Finnish", _snowball("Finnish"), negations="ei en et emme ette eivät"),
    "fr": Language(
        "fr.French",
        _steps(_elision(_FRENCH_ARTICLES), "ACRONYMS lowercase STOP FOLD frenchLightStem"),
        "pas",
    ),
    "ga": Language(
        "ga.Irish",
        _steps(
            step("stop", words=["h", "n", "t"], ignoreCase="true"),
            _elision("b d m"),
            "ACRONYMS irishLowercase STOP",
            _snowball("Irish"),
            FOLD,
        ),
        "ní níor nach",
    ),
    "gl": _plain("gl.Galician", "FOLD galicianStem", negations="non"),
    "hi": Language(
        "hi.Hindi",
        _steps(_DIGITS, "indicNormalization hindiNormalization STOP hindiStem"),
        "न ना नहिं नहीं",
    ),
    "hu": _plain("hu.Hungarian", _snowball("Hungarian"), FOLD, negations="nem ne nincs igen"),
    "hy": _plain("hy.Armenian", _snowball("Armenian")),
    "id": _plain("id.Indonesian", "FOLD indonesianStem", negations="tidak tak bukan ya"),
    "it": Language(
        "it.Italian",
        _steps(_elision(_ITALIAN_ARTICLES), "ACRONYMS lowercase STOP FOLD italianLightStem"),
        "non",
    ),
    "ja": Language(
        "ja.Japanese",
        _steps(
            "japaneseBaseForm japanesePartOfSpeechStop STOP japaneseKatakanaStem lowercase",
        ),
        tokenizer=Step("japanese"),
        char_filters=_steps("cjkWidth"),
    ),
    "ko": Language(
        "ko.Korean",
        _steps("koreanPartOfSpeechStop koreanReadingForm lowercase STOP"),
        tokenizer=Step("korean"),
    ),
    "lt": _plain("lt.Lithuanian", _snowball("Lithuanian"), FOLD, negations="ne nėra taip"),
    "lv": _plain("lv.Latvian", "latvianStem FOLD", negations="ne nē nav jā"),
    "ne": Language("ne.Nepali", _steps(_DIGITS, "indicNormalization STOP", _snowball("Nepali"))),
    "nl": _plain(
        "nl.Dutch",
        FOLD,
        step("stemmerOverride", dictionary=_DUTCH_STEMS),
        _snowball("Dutch"),
        negations="niet geen ja",
    ),
    "no": _plain("no.Norwegian", _snowball("Norwegian"), negations="ikke ikkje ja"),
    "pl": Language("morfologik.Morfologik", _steps("ACRONYMS morfologik STOP FOLD")),
    "pt": _plain("pt.Portuguese", "FOLD portugueseLightStem", negations="não"),
    "pt-br": _plain("br.Brazilian", "FOLD brazilianStem", negations="nao"),
    "ro": _plain(
        "ro.Romanian", "romanianNormalization FOLD", _snowball("Romanian"), negations="nu da"
    ),
    "ru": _plain("ru.Russian", _snowball("Russian"), negations="не нет да"),
    "sr": _plain("sr.Serbian", _snowball("Serbian"), "serbianNormalization", negations="ne не"),
    "sv": _plain("sv.Swedish", _snowball("Swedish"), negations="inte ej icke"),
    "ta": Language("ta.Tamil", _steps(_DIGITS, "indicNormalization STOP", _snowball("Tamil"))),
    "te": Language(
        "te.Telugu",
        _steps("ACRONYMS decimalDigit indicNormalization teluguNormalization STOP teluguStem"),
    ),
    "th": Language("th.Thai", _steps(_DIGITS, STOP), "ไม่", Step("thai")),
    "tr": Language(
        "tr.Turkish",
        _steps("apostrophe ACRONYMS turkishLowercase STOP", _snowball("Turkish"), FOLD),
        "değil",
    ),
    "uk": Language(
        "uk.UkrainianMorfologik",
        _steps(
            "ACRONYMS lowercase STOP", step("morfologik", dictionary="ua/net/nlp/ukrainian.dict")
        ),
        "не ні так",
        char_filters=(step("mapping", mapping=_UKRAINIAN_MARKS),),
    ),
    "und": _plain("standard.Standard"),
    "zh": _CJK,
}

ALIASES = {"nb": "no", "nn": "no"}

# Lucene 9's analysers are without these.
SINCE_LUCENE_10 = {"persianStem", "romanianNormalization"}

# These choose word boundaries by looking across whitespace, so they must see whole texts.
CONTEXTUAL = {"ja", "ko", "th"}

# These segment or look up words themselves, and have no stemmer that could be left out.
FIXED = CONTEXTUAL | {"cjk", "pl", "zh"}
