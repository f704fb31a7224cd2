import json
import random
import re
import subprocess
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

from lucene_mles import Categorizer, Document, Rule
from lucene_mles.errors import InputError
from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.analysis.languages import LANGUAGES
from tests.model import hosts

NEED_PLUGINS = {"ja", "ko", "pl", "te", "uk"}


@pytest.fixture
def name(client):
    yield (name := f"mles-test-{uuid.uuid4().hex}")
    for index in client.indices.get(index=f"{name}*"):
        client.indices.delete(index=index)
    client.delete_script(id=name, ignore=404)


def ask(client, name, query, **parameters):
    body = {"id": name, "params": {"query": query, **parameters}}
    hits = client.search_template(index=name, body=body)["hits"]["hits"]
    return [(hit["_source"]["id"], hit["_score"]) for hit in hits]


def assert_answers_as_java(client, name, model, queries):
    answers = hosts.categorize(model.path, queries)
    assert any(answers)
    for query, java in zip(queries, answers, strict=True):
        expected = [(java[0], pytest.approx(float(java[2])))] if java else []
        assert ask(client, name, query, size=1) == expected, query


def test_one_request_answers_as_the_java_example(mles, url, client, name, editable, news):
    editable.set_rules(hosts.RULES)
    editable.learn([Document("new", "Quinoa growers expect a fine crop", ["farming"])])
    run = mles("opensearch", "export", editable.path, "--index", name, "--url", url)
    assert run.code == 0, run.err
    queries = [*hosts.ALLOWED, *hosts.INCLUDED, *hosts.VETOED, *hosts.OFF_TOPIC, "quinoa"]
    queries += [" ".join(each.text.split()) for each in news] + ["<b>wheat</b> harvest " * 900]
    assert_answers_as_java(client, name, editable, queries)
    for query, vetoed in hosts.VETOED.items():
        assert vetoed not in dict(ask(client, name, query))


@pytest.mark.parametrize("config", ["default", "word-pairs"])
def test_so_does_a_model_of_short_texts(adapter, client, name, tmp_path, config):
    with Categorizer.train(tmp_path / "short", hosts.short_texts(), config=config) as model:
        adapter.export_model(model, client, name)
        queries = [*hosts.SHORT_QUERIES, *hosts.OFF_TOPIC, hosts.MOSTLY_FOREIGN]
        queries += ["my card was lost " * 300, "lost " + " ".join(map(str, range(9000, 9500)))]
        assert_answers_as_java(client, name, model, queries)


def test_the_alias_moves_only_to_a_whole_index(adapter, client, proxy, proxied, name, editable):
    first = adapter.export_model(editable, client, name)
    editable.set_rule("farming", Rule(action="reject"))
    refusal = 400, {"error": {"type": "refused", "reason": "not now"}}
    proxy.intercept = lambda path, body: refusal if "_bulk" in path else None
    with pytest.raises(adapter.OpenSearchError, match="not now"):
        adapter.export_model(editable, proxied, name)
    assert list(client.indices.get(index=f"{name}*")) == [first.index]
    assert "farming" in dict(ask(client, name, "wheat harvest"))
    second = adapter.export_model(editable, client, name)
    assert list(client.indices.get(index=f"{name}*")) == [second.index]
    assert "farming" not in dict(ask(client, name, "wheat harvest"))


def test_it_replaces_nothing_of_anyone_elses(adapter, client, make_index, name, news_model):
    index = make_index()
    client.indices.put_alias(index=index, name=f"{name}-alias")
    client.put_script(id=name, body={"script": {"lang": "mustache", "source": "{}"}})
    for taken in (index, f"{name}-alias", name, f"{name}*", "Capitals"):
        with pytest.raises(InputError, match=r"name"):
            adapter.export_model(news_model, client, taken)
    assert client.indices.exists(index=index)
    client.indices.delete_alias(index=index, name=f"{name}-alias")


def test_the_server_analyses_every_language_as_we_do(adapter, client, make_index):
    text = (
        "<p>The U.S. farmers' ﬁne C++ infla-\ntion, WHO l'Été ＡＴ&T 👍🏽 Häuser "
        "niños книгите Οδοί الكتابان می\u200cخورد किताबें ţările İstanbul'da "
        "ações fiets 東京都 ภาษาไทย</p>"
    )
    chains, expected = {}, {}
    for language in LANGUAGES.keys() - NEED_PLUGINS - {"th"}:  # Thai needs a full JDK here.
        analyzer = analyzer_for(IndexConfig(language=language))
        chains[language], expected[language] = analyzer.chain, analyzer.terms(text)
    index = make_index(analysis=adapter.analysis.analysis_of(chains))
    for language, terms in expected.items():
        found = client.indices.analyze(index=index, body={"analyzer": language, "text": text})
        assert [each["token"] for each in found["tokens"]] == terms, language
    with pytest.raises(adapter.OpenSearchError, match="without a plugin"):
        adapter.analysis.analysis_of({"ja": analyzer_for(IndexConfig(language="ja")).chain})


def test_the_manuals_curl_commands_boost_a_search(
    adapter, client, url, name, news_model, make_index, sources
):
    index = make_index(sources)
    adapter.tag_index(news_model, client, index)
    adapter.export_model(news_model, client, name)
    page = (Path(__file__).parents[3] / "docs" / "plain-query.md").read_text("utf-8")
    script = re.search(r"```sh\n(# Categorise.*?)```", page, re.DOTALL)[1]
    script = script.replace("news-model", name).replace("/articles/", f"/{index}/")
    done = subprocess.run(["bash", "-ec", f"URL={url}\n{script}"], capture_output=True, check=True)
    best = json.loads(done.stdout)["hits"]["hits"][0]
    assert "farming" in best["_source"]["category"]
    assert best["matched_queries"] == ["boosted"]


def test_random_expressions_match_as_in_python(adapter, client, name, editable):
    chance, words = random.Random(0), ["oil", "gas", "Prices", "export", "exporters", "US", "coal"]

    def expression(depth):
        if not depth:
            one, other = chance.sample(words, 2)
            forms = "{}", '"{} {}"', '"{} of {}"', '"{} {}"~2', "exact:{}", "expo*", "title:{}"
            return chance.choice(forms).format(one, other)
        forms = "({} AND {})", "({} OR {})", "({} NOT {})", "({} OR {} OR gas)@2", "(NOT {})"
        return chance.choice(forms).format(*(expression(chance.randrange(depth)) for _ in "ab"))

    ruled = set()
    with editable.transaction():
        for id in map(str, range(60)):
            editable.add_category(id)
            with suppress(InputError):  # It contradicts itself.
                editable.set_rule(id, Rule(include=expression(3), exclude=expression(1)))
                ruled.add(id)
    assert len(ruled) > 30
    adapter.export_model(editable, client, name)
    for _ in range(100):
        text = " ".join(chance.choices([*words, "the", "price", "us"], k=chance.randint(1, 6)))
        ours = {hit.id for hit in editable.classify(text)}
        assert ruled.intersection(dict(ask(client, name, text, size=99))) == ruled & ours, text
