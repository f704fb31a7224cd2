"""Topics files in, TREC run lines out."""

import re
from collections.abc import Iterable, Iterator

from lucene_mles.adapters.lucene.searcher import SearchHit
from lucene_mles.adapters.tagger import USUAL_COLUMNS
from lucene_mles.errors import InputError
from lucene_mles.readers.json_objects import read_objects
from lucene_mles.readers.records import RecordReader
from lucene_mles.readers.sources import Location, Source, open_source

Topics = Iterator[tuple[int, str, str]]

_NUMBER = re.compile(r"<num>\s*(?:Number:)?\s*([^\s<]+)", re.IGNORECASE)
_TITLE = re.compile(r"<title>\s*(?:Topic:)?([^<]*)", re.IGNORECASE)


def read_topics(file: Location, encoding: str = "utf-8") -> dict[str, str]:
    """Queries by id, from `id<tab>query` lines, JSON Lines, or the titles of TREC's `<top>`s."""
    topics: dict[str, str] = {}
    with open_source(file, encoding) as source:
        reader = {"{": _objects, "[": _objects, "<": _trec}.get(source.opening.lstrip()[:1], _lines)
        for line, id, query in reader(source):
            if id in topics or len(id.split()) != 1:
                raise InputError(
                    f'{source.at(line)}: each topic needs its own id without spaces, unlike "{id}".'
                )
            topics[id] = query
        if not topics:
            raise InputError(f"{source.name} has no topics. A line is an id, a tab and a query.")
    return topics


def run_lines(topic: str, hits: Iterable[SearchHit], name: str) -> Iterator[str]:
    """Scores strictly fall, since trec_eval orders by them and ignores ranks."""
    score = float("inf")
    for rank, hit in enumerate(hits, 1):
        for word in (hit.docid, name):
            if word.split() != [word]:
                raise InputError(f'"{word}" cannot go in a TREC run, whose columns spaces part.')
        score = min(round(hit.score, 6), score - 1e-6)
        yield f"{topic} Q0 {hit.docid} {rank} {score:.6f} {name}\n"


def _lines(source: Source) -> Topics:
    for number, line in source.lines():
        id, tab, query = line.partition("\t")
        if not tab and line.strip():
            raise InputError(f"{source.at(number)}: a topic is an id, a tab and a query.")
        if line.strip():
            yield number, id.strip(), query.strip()


def _objects(source: Source) -> Topics:
    reader = RecordReader(USUAL_COLUMNS)
    for number, record in read_objects(source):
        document = reader.document(record, source.at(number))
        yield number, document.id, document.text


def _trec(source: Source) -> Topics:
    topic = ""
    for number, line in source.lines():
        topic += line
        if "</top>" in line.lower():
            id, title = _NUMBER.search(topic), _TITLE.search(topic)
            if not id or not title:
                raise InputError(f"{source.at(number)}: this topic lacks its <num> or <title>.")
            yield number, id[1], " ".join(title[1].split())
            topic = ""
