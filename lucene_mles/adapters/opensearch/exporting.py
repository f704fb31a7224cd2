"""A model as an index and a search template, which answer as `examples/Categorize.java` does."""

import json
import re
import secrets
from contextlib import suppress

import msgspec
from opensearchpy import OpenSearch, exceptions, helpers

from lucene_mles.adapters.opensearch.analysis import analysis_of
from lucene_mles.adapters.opensearch.server import (
    Json,
    OpenSearchError,
    call,
    explained,
    index_named,
    reason_of,
)
from lucene_mles.categorizer import Categorizer
from lucene_mles.errors import InputError
from lucene_mles.lucene.index.layout import CONTENTS
from lucene_mles.model.plain import (
    LEAST_SCORE,
    NARROW,
    NARROW_SHARE,
    PIECES,
    RULES,
    TERMS,
    YES,
    PlainModel,
)
from lucene_mles.rules.plain import EXACT, INCLUDE, TEXT, VETO, WRITTEN

MARK = "lucene-mles"  # In an index's `_meta` and in a template: what an export may replace.
BULK_BYTES = 4 << 20
_RULE_FIELDS = TEXT, WRITTEN, EXACT
_SCORE = (
    f"/* {MARK} */ double length = Math.min(params.query.trim().length(), doc['longest'].value); "
    "return Math.max(0, (short) (int) _score * doc['scale'].value / Math.sqrt(length));"
)


class Export(msgspec.Struct, frozen=True):
    """`index` is the one behind the alias."""

    index: str
    version: str
    categories: int


def export_model(model: Categorizer, client: OpenSearch, index: str) -> Export:
    """`index` names an alias and a search template. The alias moves when its new index is whole."""
    where = index_named(index)
    if not re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,199}", index):
        raise InputError(
            f"{where}: name it with lower-case letters and digits, and after the first, . _ or -."
        )
    predictor, documents = model.meta_documents()
    plain, version = PlainModel(predictor.commit), predictor.version
    body, (scale, longest) = _definition(plain, version), plain.scale()
    _earlier_exports(client, index, where)
    new, names = f"{index}-{version}-{secrets.token_hex(3)}", predictor.commit.taxonomy.names
    actions = (
        {
            "_id": each.number,
            "_source": {"id": each.id, "name": names[each.number], "scale": scale}
            | {"longest": longest, **each.postings}
            | {key: _parsed(query) for key, query in each.stored.items()},
        }
        for each in documents
    )
    try:
        call(where, client.indices.create, index=new, body=body)
        with explained(where):
            for _, failure in helpers.streaming_bulk(
                client,
                actions,
                index=new,
                max_chunk_bytes=BULK_BYTES,
                max_retries=5,
                raise_on_error=False,
                yield_ok=False,
            ):
                id = predictor.commit.categories[int(failure["index"]["_id"])]
                reason = reason_of(failure["index"]["error"])
                raise OpenSearchError(f'{where}: the server refused "{id}": {reason}.')
        call(where, client.indices.refresh, index=new)
        # Whatever would fail a host's first search fails here, while the old export still answers.
        trial = {"source": _template(), "params": {"query": "trial"}}
        call(where, client.search_template, index=new, body=trial)
        script = {"script": {"lang": "mustache", "source": _template()}}
        call(where, client.put_script, id=index, body=script)
        earlier = _earlier_exports(client, index, where)
    except BaseException:
        with suppress(exceptions.OpenSearchException):
            client.indices.delete(index=new)
        raise
    moves = [{"remove": {"index": each, "alias": index}} for each in earlier]
    moves.append({"add": {"index": new, "alias": index}})
    call(where, client.indices.update_aliases, body={"actions": moves})
    for each, aliases in earlier.items():
        if aliases == [index]:  # Another alias keeps it.
            call(where, client.indices.delete, index=each, ignore_unavailable=True)
    return Export(new, version, len(documents))


def _earlier_exports(client: OpenSearch, alias: str, where: str) -> dict[str, list[str]]:
    """The indexes behind the alias, with all their aliases. Refuses a name in any other use."""
    found = call(where, client.indices.get, index=alias, ignore_unavailable=True)
    if alias in found or any(MARK not in x["mappings"].get("_meta", {}) for x in found.values()):
        raise InputError(
            f"{where} exists, and is not an exported model. Choose a name for the model alone."
        )
    script = call(where, client.get_script, id=alias, ignore=404).get("script")
    if script and MARK not in script["source"]:
        raise InputError(f'The server has a stored script "{alias}" already. Choose another name.')
    return {name: list(each["aliases"]) for name, each in found.items()}


def _definition(plain: PlainModel, version: str) -> Json:
    chains = plain.chains()
    analysis = analysis_of(chains)
    analysis["tokenizer"]["lines"] = {"type": "pattern", "pattern": r"\n"}
    analysis["filter"]["counted"] = {"type": "delimited_term_freq", "delimiter": "\t"}
    analysis["analyzer"]["postings"] = {"tokenizer": "lines", "filter": ["counted"]}
    postings = {"type": "text", "analyzer": "postings", "index_options": "freqs", "norms": False}
    weighted = {
        field: postings | {"search_analyzer": chain, "similarity": "frequency"}
        for field, chain in ((CONTENTS, TERMS), *((each, each) for each in (TERMS, *PIECES)))
        if chain in chains
    }
    frequency = {"type": "scripted", "script": {"source": "return query.boost * doc.freq;"}}
    return {
        "settings": {
            "number_of_shards": 1,
            "auto_expand_replicas": "0-2",
            "analysis": analysis,
            "similarity": {"frequency": frequency},
        },
        "mappings": {
            "_meta": {MARK: {"version": version}},
            "_source": {"excludes": list(weighted)},
            "properties": {
                "id": {"type": "keyword"},
                "name": {"type": "keyword", "index": False, "doc_values": False},
                "scale": {"type": "double"},
                "longest": {"type": "integer"},
                NARROW: postings,
                **weighted,
                **{field: {"type": "text", "analyzer": field} for field in _RULE_FIELDS},
                **{field: {"type": "percolator"} for field in (VETO, INCLUDE)},
            },
        },
    }


def _parsed(rule: str) -> Json:
    return {"query_string": {"query": rule, "default_field": TEXT, "analyzer": RULES}}


def _template() -> str:
    """The same for every model, so that moving the alias changes everything at once."""
    text = "{{query}}"

    def match(field: str, **options: object) -> Json:
        options |= {"query": text, "auto_generate_synonyms_phrase_query": False}
        return {"match": {field: options}}

    def ruled(field: str) -> Json:
        return {"percolate": {"field": field, "document": dict.fromkeys(_RULE_FIELDS, text)}}

    mostly_known = match(CONTENTS, minimum_should_match=f"{NARROW_SHARE:.0%}")
    foreign = {"bool": {"filter": {"term": {NARROW: YES}}, "must_not": mostly_known}}
    weights = list(map(match, (TERMS, *PIECES)))
    summed = {"bool": {"filter": match(CONTENTS), "must_not": foreign, "should": weights}}
    script = {"source": _SCORE, "params": {"query": text}}
    scored = {"script_score": {"query": summed, "script": script, "min_score": LEAST_SCORE}}
    included = {"constant_score": {"filter": ruled(INCLUDE)}}
    either = {"dis_max": {"queries": [scored, included]}}
    return json.dumps(
        {
            "size": "{{size}}{{^size}}10{{/size}}",
            "_source": ["id", "name"],
            "query": {"bool": {"must": either, "must_not": ruled(VETO)}},
            "sort": ["_score", "id"],
        }
    )
