"""Relevance judgments, and how well a search does by them."""

from collections.abc import Callable, Mapping, Sequence

import ir_measures

from lucene_mles.errors import InputError
from lucene_mles.readers.sources import Location, open_source

MEASURES = {"nDCG@10": ir_measures.nDCG @ 10, "MAP": ir_measures.AP, "P@10": ir_measures.P @ 10}
HIGHEST_GRADE = 1000  # trec_eval makes room for every grade up to the highest.

Qrels = dict[str, dict[str, int]]  # Grades by topic and document.


def read_qrels(file: Location, topics: Mapping[str, str], encoding: str = "utf-8") -> Qrels:
    """For these topics, from TREC's four columns, or from three without its second."""
    qrels: Qrels = {}
    with open_source(file, encoding) as source:
        rows = ((number, line.lstrip("\ufeff").split()) for number, line in source.lines())
        for place, (number, cells) in enumerate(row for row in rows if row[1]):
            grade = cells[-1].removesuffix(".0")
            is_grade = grade.removeprefix("-").isdecimal() and len(grade) < 6
            if len(cells) in (3, 4) and is_grade and abs(int(grade)) <= HIGHEST_GRADE:
                if cells[0] in topics:
                    qrels.setdefault(cells[0], {})[cells[-2]] = int(grade)
            elif place or len(cells) not in (3, 4) or not grade.isalpha():  # Else a header.
                raise InputError(
                    f"{source.at(number)}: a judgment is a topic's id, 0, a document's id and a "
                    f"whole grade up to {HIGHEST_GRADE:,}, with spaces or tabs between them."
                )
        if not qrels:
            raise InputError(
                f"{source.name} judges none of the topics. Check that their ids agree."
            )
    return qrels


def measure(
    search: Callable[[str], Sequence[str]], topics: Mapping[str, str], qrels: Qrels
) -> dict[str, float]:
    """Means over the judged topics. `search` gives the ids of a query's hits, best first."""
    run = {
        id: {
            document: -float(rank)
            for rank, document in enumerate(dict.fromkeys(search(topics[id])))
        }
        for id in qrels
    }
    means = ir_measures.calc_aggregate(MEASURES.values(), qrels, run)
    return {name: means[each] for name, each in MEASURES.items()}
