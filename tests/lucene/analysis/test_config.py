import pytest

from lucene_mles.errors import InputError, JavaError
from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.lucene.analysis.config import IndexConfig, load_config
from lucene_mles.lucene.analysis.languages import LANGUAGES


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_analyses_in_bulk_or_says_what_it_needs(language):
    try:
        analyzer = analyzer_for(load_config(language=language))
    except JavaError as error:
        assert language in ("ko", "th")
        assert "It needs" in str(error)  # noqa: PT017
        return
    words = ["Lucene", "", "...", "2027", "x", "zwei Häuser"]
    assert analyzer.terms_of_each(words) == [analyzer.terms(word) for word in words]
    assert analyzer.terms("Lucene")


@pytest.mark.parametrize(
    ("config", "terms"),
    [
        ("default", ["univers", "rose"]),
        ("krovetz", ["university", "rose"]),
        ("exact", ["the", "universities", "rose"]),
        (IndexConfig(stop_words=("Rose",)), ["the", "univers"]),
        (IndexConfig(stemmer="none"), ["universities", "rose"]),
    ],
)
def test_a_configuration_chooses_the_stemmer_and_stop_words(config, terms):
    assert analyzer_for(load_config(config)).terms("The universities rose") == terms


def test_the_default_file_states_the_defaults():
    assert load_config("default") == IndexConfig()


def test_a_regional_language_code_finds_its_analyser():
    assert load_config(language="es_MX").language == "es"
    assert load_config(language="nb").language == load_config(language="nn-NO").language == "no"
    assert load_config(language="pt-BR").language == "pt-br"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("stemer = 1", "stemer"),
        ("query_size = 0", "query_size"),
        ("language = 'xx'", '"xx"'),
        ("acronyms = ['pet']", "capital letters"),
        ("language = ", "Invalid value"),
        pytest.param("a." * 30_000 + "a = 1", "line 1.*MLES_MAX_KEY_PARTS", id="dotted"),
        pytest.param("a = " + "[" * 30_000, "too deep", id="nested"),
    ],
)
def test_a_bad_configuration_names_its_file_and_cause(tmp_path, text, cause):
    file = tmp_path / "mine.toml"
    file.write_text(text)
    with pytest.raises(InputError, match=f"mine.toml.*{cause}"):
        load_config(file)
