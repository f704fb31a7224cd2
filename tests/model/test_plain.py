import shutil
from contextlib import closing
from pathlib import Path

import pytest

from lucene_mles import Categorizer, Document, Rule
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.analysis.languages import LANGUAGES
from lucene_mles.lucene.analysis.pieces import pieces_of, splitter_for
from lucene_mles.lucene.index.reader import CommitReader
from lucene_mles.model import plain, postings
from tests.model import hosts


@pytest.fixture
def short(tmp_path):
    with Categorizer.train(tmp_path / "short", hosts.short_texts()) as model:
        assert "phrases" in model.commit.sources
        yield model


def weights(documents):
    def signed(line):
        term, _, frequency = line.partition("\t")
        return term, (int(frequency or 1) + 2**15) % 2**16 - 2**15

    return {
        (each.id, field, term): weight
        for each in documents
        for field in (plain.TERMS, *plain.PIECES)
        for term, weight in map(signed, each.postings.get(field, "").splitlines())
    }


def test_java_answers_as_the_model_and_says_nothing_off_topic(news_model, news):
    texts = [" ".join(each.text.split()) for each in news]
    answers = hosts.categorize(news_model.path, [*texts, *hosts.OFF_TOPIC])
    for document, answer in zip(news, answers, strict=False):
        assert answer[:2] in ([(id, "assigned") for id in document.labels] or [()])
    assert not any(answers[len(news) :])


def test_a_word_among_strangers_is_a_guess_and_then_nothing(news_model):
    answers = hosts.categorize(news_model.path, ["wheat" + " qqqq" * 2**n for n in range(8)])
    kinds = [answer[1] if answer else "" for answer in answers]
    assert list(dict.fromkeys(kinds))[-2:] == ["guess", ""]


def test_java_weighs_stop_words_pairs_and_parts_of_words(short):
    answers = hosts.categorize(short.path, [*hosts.SHORT_QUERIES, "card lost " * 2000])
    assert [answer[0] for answer in answers] == [*hosts.SHORT_QUERIES.values(), "lost"]


def test_a_category_of_few_words_must_know_most_of_a_query(short):
    short.learn([Document("a", "buy bitcoin", ["crypto"])])
    answers = hosts.categorize(short.path, ["lost card", hosts.MOSTLY_FOREIGN, "bitcoin x y"])
    assert [answer[:1] for answer in answers] == [("lost",), (), ("crypto",)]


def test_java_vetoes_and_includes_as_python_does(editable):
    before = hosts.categorize(editable.path, list(hosts.VETOED))
    assert [answer[0] for answer in before] == list(hosts.VETOED.values())
    editable.set_rules(hosts.RULES)
    queries = [*hosts.ALLOWED, *hosts.INCLUDED, *hosts.VETOED]
    answers = dict(zip(queries, hosts.categorize(editable.path, queries), strict=True))
    for query in (*hosts.ALLOWED, *hosts.INCLUDED):
        assert answers[query][:2] == (editable.classify(query)[0].id, "assigned"), query
    for query, id in hosts.VETOED.items():
        assert id not in [*answers[query], *(hit.id for hit in editable.classify(query, top=9))]


def test_a_rejected_or_retired_category_has_no_weights(editable, tmp_path):
    editable.set_rule("farming", Rule(action="reject", include="wheat"))
    vocabulary = tmp_path / "retired.ttl"
    editable.rename_category("football", "http://example.org/football")
    vocabulary.write_text(
        "<http://example.org/football> a <http://www.w3.org/2004/02/skos/core#Concept>;"
        ' <http://www.w3.org/2004/02/skos/core#prefLabel> "Football"@en;'
        " <http://www.w3.org/2002/07/owl#deprecated> true ."
    )
    editable.set_vocabulary(vocabulary)
    gone = {"farming", "http://example.org/football"}
    assert gone.isdisjoint(id for id, *_ in weights(editable.meta_documents()[1]))
    assert gone.isdisjoint(sum(hosts.categorize(editable.path, hosts.ALLOWED), ()))


def test_single_words_boost(editable):
    editable.set_rule("farming", Rule(relevant=("quinoa",), irrelevant=("chess",), strength=1))
    found = weights(editable.meta_documents()[1])
    assert found["farming", "terms", "quinoa"] == -found["farming", "terms", "chess"] > 0


def test_every_edit_leaves_the_weights_that_writing_all_would(short):
    first = short.version
    for edit in (
        lambda: short.learn([Document("a", "my xylophone was stolen", ["lost"])]),
        lambda: short.learn([Document("b", "open an account", ["new"])]),
        lambda: short.set_rule("lost", Rule(action="reject")),
        lambda: short.set_rule("lost", Rule(relevant=("wallet",), strength=2)),
        lambda: short.rename_category("incoming", "in"),
        lambda: short.merge_categories("new", "in"),
        lambda: short.remove_category("outgoing"),
        lambda: short.rollback(first),
        lambda: short.learn([Document("a", "my xylophone was stolen", ["lost"])]),
        lambda: short.forget(["a"]),
    ):
        edit()
        stored = weights(short.meta_documents()[1])
        fresh = weights(postings.changed_documents(None, short.commit))
        for key in stored.keys() | fresh.keys():  # Only idf has moved since they were written.
            assert stored.get(key, 0) == pytest.approx(fresh.get(key, 0), rel=0.05, abs=3), key
    with closing(CommitReader(short.path)) as reader:
        for field in (plain.TERMS, *plain.PIECES):
            assert not any("xyl" in term for term in reader.postings(field)[0])


def test_a_rule_rewrites_only_its_own_meta_document(editable):
    old = editable.commit
    editable.set_rule("farming", Rule(negative=("chess",)))
    assert [each.id for each in postings.changed_documents(old, editable.commit)] == ["farming"]


def test_a_model_of_format_1_gets_its_weights_with_its_first_edit(tmp_path):
    stored = Path(__file__).parent / "stored" / "format-1" / "model"
    with Categorizer.open(shutil.copytree(stored, tmp_path / "old")) as model:
        before = weights(model.meta_documents()[1])
        model.set_rule(min(model.commit.numbers), Rule(negative=("xylophone",)))
        after = weights(model.meta_documents()[1])
    assert before
    assert {id for id, *_ in after} == {id for id, *_ in before}


def test_pieces_are_spelt_in_bulk_as_one_by_one():
    splitter, texts = (
        splitter_for(IndexConfig()),
        ["A café's 😀 to x", "", "go " * 300 + "far", "é"],
    )
    expected = {}
    for text in texts:
        keys, named = pieces_of(splitter.analyzer.terms(text))
        expected |= zip(keys.tolist(), (spelling for _, spelling in named), strict=True)
    assert splitter.spellings(texts) == expected


def test_rules_check_says_what_acts_only_in_python(mles, news_model, tmp_path):
    many = ", ".join(f'"w{number}"' for number in range(1001))
    (file := tmp_path / "rules.toml").write_text(
        '[farming]\nnegative = ["palm oil", "exact:U.S."]\nrelevant = ["wheat", "crop yield"]\n'
        f"[football]\npositive = [{many}]\n"
    )
    run = mles("rules", "check", news_model.path, file)
    farming, football, _ = run.err.splitlines()
    assert run.code == 0
    assert "only in Python" in farming
    assert "exact:U.S." in farming
    assert "crop yield" in farming
    assert "palm" not in farming
    assert "1,000 clauses" in football


@pytest.mark.parametrize(
    ("language", "wheat", "goal"),
    [
        ("ja", "小麦の収穫が遅れる", "試合でゴールを決めた"),
        ("zh", "小麦收成推迟", "比赛进球"),
        ("fr", "L'été retarde la récolte du blé", "Un but à la fin du match"),
    ],
)
def test_java_builds_other_languages_analysis(tmp_path, language, wheat, goal):
    documents = [Document("1", wheat, ["blé"]), Document("2", goal, ["goal"])]
    with Categorizer.train(tmp_path / "model", documents, language=language) as model:
        assert [each[0] for each in hosts.categorize(model.path, [wheat, goal])] == ["blé", "goal"]


def test_no_chain_holds_the_tabs_and_lines_that_describe_it():
    for language in LANGUAGES.keys() - {"ko", "th"}:  # These two do not load everywhere.
        for chain in plain._chains(IndexConfig(language=language), True).values():
            for _, step in plain._steps(chain):
                assert {"\t", "\n"}.isdisjoint("".join(step.parameters.values()))
