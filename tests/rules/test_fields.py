from concurrent.futures import ThreadPoolExecutor

import pytest

from lucene_mles import jvm
from lucene_mles.core.documents import Document
from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.rules.checking import check_rules
from lucene_mles.rules.rule_set import Rule, RuleSet
from lucene_mles.rules.terms import with_colons_escaped


def product(brand, contents="", title=None):
    return Document("p", contents, title=title, fields={"Brand Name": brand})


def errors(rule, lists=None, fields=("Brand Name",)):
    rules = RuleSet({"c": rule}, lists or {})
    problems = check_rules(rules, analyzer_for(IndexConfig()), ["c"], "r.toml", {}, fields)
    return [problem.message for problem in problems if problem.is_error]


@pytest.mark.parametrize(
    "query", ["wheat", "durum_wheat", '"durum wheat"', "whe*", "exact:Durum", "list:cereals"]
)
def test_every_kind_of_term_can_name_a_field(matching, query):
    texts = [product("Durum wheat"), product("Acme", "Durum wheat", "Durum wheat"), "Durum wheat"]
    for written in (f"brand_name:{query}", (f"brand_name:{query}",), (f"Brand_Name: {query}",)):
        assert matching(written, texts) == texts[:1]
    assert matching(f"contents:{query}", texts) == matching((f"contents:{query}",), texts) == texts


def test_a_field_in_a_term_reaches_to_the_next_field(matching):
    texts = [product("Acme", "oil", "Price"), product("Acme oil", "price"), product("Price acme")]
    assert matching(("oil title:price brand_name:acme",), texts) == texts[:1]


@pytest.mark.parametrize("query", ["title:oil", 'title:"oil price"', "title:oi*"])
def test_a_known_title_is_not_guessed(matching, query):
    yes = [Document("1", title="oil price"), Document("2", "up", title="Crude\noil price")]
    yes.append(Document("3", "oil price\nup"))
    no = [Document("4", "oil price\nup", title=""), Document("5", "oil price", title="Up")]
    assert matching(query, yes + no) == yes


@pytest.mark.parametrize("query", ['"crude oil"', '"crude oil"~500', 'exact:"crude oil"'])
def test_a_phrase_does_not_run_from_one_field_into_the_next(matching, query):
    texts = ["crude\noil", Document("1", "oil", title="crude"), product("crude", "oil")]
    assert matching(query, texts) == texts[:1]


def test_findings_are_placed_in_the_documents_text(bench):
    document = product("Acme", "Acme anvils", "Acme sale")
    (finding,) = bench({"c": Rule(relevant=("brand_name:acme",))}).matcher.findings(document, "c")
    assert finding.spans == [document.spans["Brand Name"]]


@pytest.mark.parametrize(
    "term", ["titel:oil", "titel: oil", "foo titel:oil", 'titel:"oil price"', "exact:titel:Oil"]
)
def test_an_unknown_field_is_an_error_with_a_hint(term):
    for found in (
        errors(Rule(relevant=(term,))),
        errors(Rule(include=term)),
        errors(Rule(relevant=("list:x",)), {"x": (term,)}),
    ):
        (message,) = found
        assert 'no field "titel". Did you mean "title"?' in message


@pytest.mark.parametrize(
    "term", ["10:30", "https://example.org/a:b", r"note\: oil", '"note: oil"', "brand_name:acme"]
)
def test_other_colons_are_no_error(term):
    assert errors(Rule(relevant=(term,), include=term)) == []


def test_rules_of_format_1_keep_their_meaning(matching):
    kept = ("title:oil", "exact:IT", "title:list:x", "10:30", '"note: oil"')
    old = ("Wars: hope", "foo title:oil", "exact:Re: oil", "list:a b")
    rules = with_colons_escaped(RuleSet({"c": Rule(negative=kept + old)}, {"x": old}))
    assert rules.rules["c"].negative == kept + rules.lists["x"]
    assert errors(rules.rules["c"], rules.lists) == []
    texts = ["hope of wars", "title:oil foo", "Re: oil", "b list:a", "Oil\nfoo"]
    assert matching(rules.lists["x"], texts) == texts[:4]


def test_a_phrase_rule_needs_no_lock(editable):
    category = editable.classify("wheat")[0].id
    editable.set_rule(category, Rule(include='"zinc quota"'))
    with ThreadPoolExecutor(1) as pool, jvm.exclusive():
        hits = pool.submit(editable.classify, "A new zinc quota").result(timeout=60)
    assert hits[0].id == category
