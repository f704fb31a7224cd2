import json

import msgspec
import pytest

from lucene_mles import jvm
from lucene_mles.core.documents import well_formed
from lucene_mles.errors import JavaError
from lucene_mles.jvm import java
from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.lucene.analysis.config import FORMAT_1_ANALYSIS, IndexConfig
from lucene_mles.lucene.analysis.languages import LANGUAGES
from lucene_mles.lucene.analysis.streams import term_lines

SAMPLE = (
    "<p>The U.S. isn't Running IT's C++ in\u00adﬂa-\ntion &eacute; l'été dell'Arte d'aquí Häusern "
    "kinderen fiets ei informações contraseñas nAthair h-uile İstanbul'da kitapları ştiinţele "
    "șirurile hevosten hestene książkami zvířatech книгами ґанки м’яса п`ять об´єкт сім‘я мʼята "
    "за\u0301мок σπίτια الكتاب کتاب‌ها किताबें ३ বইগুলো புத்தகங்கள் పుస్తకాలు գրքերը ๓ ราคาหุ้น "
    "東京都に住んでいるコンピューター 関西国際空港 ｶﾞ ＡＢＣ 한국어를 배웁니다 👍🏾"
)
CUSTOM = [
    {"stemmer": "krovetz"},
    {"stemmer": "none", "language": "fr"},
    {"stop_words": False},
    {"stop_words": ("Running",), "language": "de"},
    {"word_pairs": True},
]


def analyzer_of(**keys):
    try:
        return analyzer_for(IndexConfig(**keys))
    except JavaError:
        assert keys["language"] in ("ko", "th")  # Not every Java and Pyserini has them.
        return None


def terms(lucene, text):
    return term_lines()(lucene, text).split("\n")[:-1]


@jvm.exclusive()
def rebuilt(description, folder):
    """As a host would: from the JSON, with each list in a file."""
    chain = json.loads(description)
    builder = java("org.apache.lucene.analysis.custom.CustomAnalyzer").builder(
        jvm.java_path(folder)
    )
    for method, steps in [
        ("addCharFilter", chain["char_filters"]),
        ("withTokenizer", [chain["tokenizer"]]),
        ("addTokenFilter", chain["token_filters"]),
    ]:
        for number, step in enumerate(steps):
            parameters = step.get("parameters", {})
            for key, lines in step.get("files", {}).items():
                parameters[key] = f"{method}{number}{key}"
                (folder / parameters[key]).write_text("\n".join(lines), "utf-8")
            arguments = java("java.util.HashMap")()
            for key, value in parameters.items():
                arguments.put(key, value)
            getattr(builder, method)(step["name"], jvm.cast("java.util.Map", arguments))
    return builder.build()


@pytest.mark.parametrize("keys", [{"language": code} for code in LANGUAGES] + CUSTOM, ids=str)
def test_a_host_rebuilds_the_same_analysis_from_the_chain(keys, tmp_path):
    if analyzer := analyzer_of(**keys):
        host = rebuilt(msgspec.json.encode(analyzer.chain), tmp_path)
        assert terms(host, SAMPLE) == analyzer.terms(SAMPLE) != []


@pytest.mark.parametrize("language", LANGUAGES)
def test_format_1_analysis_is_that_of_lucenes_stock_analyser(language):
    if analyzer := analyzer_of(language=language, **FORMAT_1_ANALYSIS):
        stop_words = [
            step.files["words"] for step in analyzer.chain.token_filters if step.name == "stop"
        ]
        text = " ".join([SAMPLE, *(f"{w} {w.upper()}" for words in stop_words for w in words)])
        assert analyzer.terms(text) == terms(analyzer.stock, well_formed(text))


@jvm.exclusive()
def test_format_1_analysis_is_kept_in_the_shipped_configurations():
    package = "org.apache.lucene.analysis."
    english = java(package + "en.EnglishAnalyzer")()
    krovetz = java("io.anserini.analysis.DefaultEnglishAnalyzer").newStemmingInstance("krovetz")
    for keys, stock in [
        ({"stemmer": "krovetz"}, krovetz),
        ({"stemmer": "none", "stop_words": False}, java(package + "standard.StandardAnalyzer")()),
        ({"word_pairs": True}, java(package + "shingle.ShingleAnalyzerWrapper")(english, 2)),
    ]:
        analyzer = analyzer_of(**keys, **FORMAT_1_ANALYSIS)
        assert analyzer.terms(SAMPLE) == terms(stock, well_formed(SAMPLE))


def test_a_stock_indexs_terms_are_ours():
    text = "The U.S. and U.K. wheat exporters' cafés sold 3.5 mln TONNES, OPEC's chief said"
    analyzer = analyzer_of()
    assert analyzer.from_stock(terms(analyzer.stock, text)) == analyzer.terms(text)
    old = analyzer_of(**FORMAT_1_ANALYSIS)
    assert old.from_stock(old.terms(text)) == old.terms(text)
