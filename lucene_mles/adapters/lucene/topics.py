"""Topics files in, TREC run lines out."""

import re
from collections.abc import Iterable, Iterator

from lucene_mles.adapters.lucene.searcher import SearchHit
from lucene_mles.errors import InputError
from lucene_mles.readers.fields import Columns, plain_name
from lucene_mles.readers.json_objects import read_objects
from lucene_mles.readers.records import RecordReader
from lucene_mles.readers.sources import Location, Source, open_source
from lucene_mles.readers.tables import listed, open_table, stands_out

Topics = Iterator[tuple[int, str, str]]

_IDS = ("qid", "id", "queryid", "topicid", "topic", "num", "number", "no", "nr")
_QUERIES = ("query", "querytext", "text", "title", "question", "keywords", "topic")
_TOP = re.compile(r"(?=<top[\s>])", re.IGNORECASE)
_NUMBER = re.compile(r"<num>\s*(?:Number:)?\s*([^\s<]+)", re.IGNORECASE)
_TITLE = re.compile(r"<title>\s*(?:Topic:)?([^<]*)", re.IGNORECASE)


def read_topics(file: Location, encoding: str = "utf-8") -> dict[str, str]:
    """Queries by id, from a table, JSON Lines, or the titles of TREC's `<top>`s."""
    topics: dict[str, str] = {}
    with open_source(file, encoding) as source:
        start = "" if source.is_workbook else source.opening.lstrip()[:1]
        reader = {"{": _objects, "[": _objects, "<": _trec}.get(start, _rows)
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


def _rows(source: Source) -> Topics:
    header, table = open_table(source, lambda cells: bool(_places(cells)))
    rows = list(table)
    if not header and stands_out([row.cells[0] for row in rows]):
        raise InputError(
            f"{source.at(rows[0].line)}: {listed(rows[0].cells)} looks like a header. Remove it, "
            'or start the file with one that names the columns "id" and "query".'
        )
    for number, cells in rows:
        id, *query = [cells[place] for place in _places(header.cells)] if header else cells
        if not query:
            raise InputError(f"{source.at(number)}: a topic is an id, a tab and a query.")
        yield number, id.strip(), " ".join(query).strip()


def _places(cells: list[str]) -> list[int]:
    """Of the id and the query; empty if this is not a header."""
    names = [plain_name(cell) for cell in cells]
    ids = [names.index(name) for name in _IDS if name in names][:1]
    queries = [names.index(name) for name in _QUERIES if name in names]
    queries = [place for place in queries if place not in ids][:1]
    return ids + queries if ids and queries else []


def _objects(source: Source) -> Topics:
    reader = RecordReader(Columns())
    for number, record in read_objects(source):
        document = reader.document(record, source.at(number))
        yield number, document.id, document.text


def _trec(source: Source) -> Topics:
    """A topic runs to the next, so a missing `</top>` loses nothing."""
    text = "".join(line for _, line in source.lines())
    number = next(source.pieces())[0]
    for topic in _TOP.split(text):
        id, title = _NUMBER.search(topic), _TITLE.search(topic)
        if id and title:
            yield number, id[1], " ".join(title[1].split())
        elif id or _TOP.match(topic):
            raise InputError(f"{source.at(number)}: this topic lacks its <num> or <title>.")
        number += topic.count("\n")
