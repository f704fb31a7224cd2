from dataclasses import replace
from pathlib import Path

import pytest

from lucene_mles import Categorizer, Document, read_corpus
from lucene_mles.errors import InputError
from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.lucene.analysis.config import IndexConfig

CASES = Path(__file__).parent / "cases"


def terms(text, language="en"):
    return analyzer_for(IndexConfig(language=language)).terms(text)


def tags(model, *texts):
    return [" ".join(sorted(hit.id for hit in hits)) for hits in model.classify_batch(texts)]


@pytest.fixture
def train(tmp_path):
    def train(corpus=(), vocab=None, **options):
        corpus = CASES / corpus / "in.jsonl" if isinstance(corpus, str) else corpus
        vocab = vocab and CASES / vocab
        return Categorizer.train(tmp_path / "model", corpus, vocab=vocab, **options)

    return train


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        (
            "<!DOCTYPE html><style>p{color:gold}</style><P>Per&uacute;<BR>oil<!-- gas -->",
            "Perú oil",
        ),
        ('<script src="a.js">if (a<b) gold()</script><my-card id=1>oil</my-card>', "oil"),
        ("<B>oil</B><td nowrap>gas</td><h>rye</h> wh<em>eat</em>", "oil gas rye wheat"),
        ("USAIR <U> and <IBM>, <Main Street Inc>", "USAIR U and IBM, Main Street Inc"),
        ("x < y, x<b and c>d, vector<int> <joe@x.org>", "x y, x b and c d, vector int joe x.org"),
        ("the <script> tag fails", "the script tag fails"),
        ("o\ufb03ce \ufeffＯＩＬ co\u2060al ri\u200cce \u202erye", "office OIL coal rice rye"),
        ("infla\u00ad\ntion", "inflation"),
        ("oil-\r\n  producing", "oilproducing oil producing"),
        ("Anglo-\nAmerican 3-\nday", "Anglo American 3 day"),
        ("👍🏾 ❤️", "👍 ❤"),
        ("U.S. u.s. US's U.K. U.S.A.", "US US US UK USA"),
        ("C++17, c++ Ｃ＃ invoice#12 tea+coffee", "C++ C++ C# invoice 12 tea coffee"),
        ("US WHEAT EXPORTS RISE IN THE EAST", "US wheat exports rise in the east"),
    ],
)
def test_text_is_read_as_people_see_it(written, plain):
    assert terms(written) == terms(plain) != []


@pytest.mark.parametrize(
    "words",
    ["IT its", "US us", "WHO who", "AIDS aids", "C C++ C# C+", ".NET net", "AT&T t", "no not"],
)
def test_words_that_differ_in_meaning_keep_terms_of_their_own(words):
    assert len(set(terms(words))) == len(words.split())


@pytest.mark.parametrize(
    ("language", "words", "typed"),
    [
        ("es", "contraseñas envío", "contrasena envio"),
        ("fr", "l'économie reçu dernière", "l'economie recu derniere"),
        ("pt", "informações cartão", "informacao cartoes"),
        ("it", "qualità", "qualita"),
        ("cs", "příliš účet", "prilis ucet"),
        ("pl", "hasło", "haslo"),
        ("tr", "şifre", "sifre"),
        ("ro", "plată", "plata"),
        ("el", "κωδικός", "κωδικος"),
    ],
)
def test_missing_accents_do_not_hide_a_word(language, words, typed):
    assert terms(words, language) == terms(typed, language)


def test_letters_and_separators_of_a_language_are_kept():
    assert terms("får", "sv") != terms("far", "sv")
    assert terms("کتاب\u200cخانه", "fa") == terms("کتاب خانه", "fa")
    assert len(terms("ភាសា\u200bខ្មែរ", "und")) == 2


@pytest.mark.parametrize(
    ("language", "word"),
    [("de", "nicht"), ("es", "no"), ("fr", "pas"), ("ru", "не"), ("no", "ikke")],
)
def test_negations_count(language, word):
    assert terms(word, language)


def test_a_page_is_tagged_and_explained_as_its_visible_text(news_model):
    page = (CASES / "html/page.html").read_text()
    sentence = "Home\nWheat exports rose as farmers sold more of the harvest."
    assert news_model.classify(page) == news_model.classify(sentence) != []
    words = news_model.explain(page)[0].words
    assert "Wheat" in [page[slice(*span)] for word in words for span in word.spans]


def test_text_from_a_pdf_is_tagged(train):
    texts = [document.text for document in read_corpus(CASES / "pdf-text/texts.jsonl")]
    with train("pdf-text") as model:
        assert tags(model, *texts) == ["economy"] * 6


@pytest.mark.parametrize(
    ("case", "options", "expected"),
    [
        ("accents-es", {"language": "es"}, {"contrasena": "password"}),
        ("emoji-skin-tone", {}, {"👍🏾": "yes"}),
        ("acronym-stop-word", {}, {"IT jobs": "it", "Chef manager": ""}),
        ("stop-word-intents", {}, {"no": "deny", "not good": "sad", "I am not happy": "sad"}),
        ("cpp-csharp", {}, {"C++ developer": "cpp", "C# developer": "csharp"}),
        ("cpp-csharp", {"rules": CASES / "cpp-csharp/rules.toml"}, {"Vitamin C tablets": "c"}),
    ],
)
def test_a_small_corpus_is_learned(train, case, options, expected):
    with train(case, **options) as model:
        assert tags(model, *expected) == list(expected.values())


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        (
            "vocab.tsv",
            {
                "Who is going to tell us about it?": "",
                "Hearing aids for children": "",
                "IT budgets are rising": "it",
                "Jobs in C#": "cs",
                "COFFEE PRICES RISE": "coffee",
            },
        ),
        ("use.tsv", {"The US economy": "us"}),
        (
            "dotted.ttl",
            {
                "Growth in the U.K.": "http://example.org/uk",
                "Growth in the US": "http://example.org/us",
            },
        ),
    ],
)
def test_a_vocabularys_acronyms_keep_their_meaning(train, file, expected):
    with train(vocab=f"vocab-acronyms/{file}") as model:
        assert tags(model, *expected) == list(expected.values())
        assert "us" not in tags(model, "A tool used by many")[0].split()


def test_any_acronym_of_a_vocabulary_is_kept_from_the_word_that_it_spells(train, tmp_path):
    (file := tmp_path / "v.tsv").write_text(
        "pet\tPET\nas\tAS\ndna\tDNA\nmri\tMRI\ntea\tGreen tea\n"
    )
    with train(vocab=file) as model:
        texts = "a PET scan", "my pets", "AS hurts", "as dna", "an mri"
        assert tags(model, *texts) == ["pet", "", "as", "dna", "mri"]


def test_a_vocabulary_in_capitals_has_no_acronyms(train, tmp_path):
    (file := tmp_path / "v.tsv").write_text("tea\tTEA\nrice\tRICE\nwheat\tWHEAT\n")
    with train(vocab=file) as model:
        assert tags(model, "tea", "rice") == ["tea", "rice"]


def test_a_script_that_the_analyser_cannot_split_is_refused(train):
    with pytest.raises(InputError, match=r'Thai.*`language="th"`'):
        train("thai")


def test_a_few_foreign_documents_and_spaced_thai_are_not_refused(train, news):
    thai = [replace(d, id=f"th{d.id}") for d in read_corpus(CASES / "thai/in.jsonl")]
    train([*news, *thai]).close()
    spaced = [Document("1", "ราคา หุ้น เพิ่ม", ["finance"]), Document("2", "ทีม ชนะ", ["sport"])]
    with train(spaced, overwrite=True) as model:
        assert model.classify("หุ้น", top=1)[0].id == "finance"


@pytest.mark.parametrize("language", ["no", "nb", "nn", "und"])
def test_norwegian_names_serve_a_norwegian_model(train, language):
    with train(vocab="vocab-norwegian/vocab.ttl", language=language) as model:
        assert tags(model, "hvete") == ["http://example.org/a"]


def test_a_vocabulary_with_no_name_in_the_models_language_is_refused(train):
    with pytest.raises(InputError, match=r'no name.*"en".*`language="nb"`'):
        train(vocab="vocab-norwegian/vocab.ttl")
