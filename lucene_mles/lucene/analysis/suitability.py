"""Whether a corpus is in a script that the analyser splits into words."""

import re
from collections.abc import Sequence

import numpy as np

from lucene_mles.core.ragged import row_numbers
from lucene_mles.errors import InputError
from lucene_mles.lucene.analysis.terms import TermCounts

# Written without spaces. Lucene's usual tokenizer splits Chinese and Japanese, but not these.
_SCRIPTS = {
    "Thai": "\u0e00-\u0e7f",
    "Lao": "\u0e80-\u0eff",
    "Burmese": "\u1000-\u109f",
    "Khmer": "\u1780-\u17ff",
}
_CLAUSE = re.compile(f"[{''.join(_SCRIPTS.values())}]{{9,}}")  # Most single words are shorter.


def require_split(counts: TermCounts, terms: Sequence[str], language: str) -> None:
    """Refuses if, in most texts, most characters are in terms that are whole clauses."""
    clauses = [n for n, term in enumerate(terms) if not term.isascii() and _CLAUSE.match(term)]
    if not clauses:
        return
    lengths = np.array(list(map(len, terms)))
    lengths[clauses] *= -1
    balances = np.bincount(row_numbers(counts.indptr), lengths[counts.terms] * counts.counts)
    if 2 * np.count_nonzero(balances < 0) <= np.count_nonzero(np.diff(counts.indptr)):
        return
    initials = "".join(terms[number][0] for number in clauses)
    script = max(_SCRIPTS, key=lambda name: len(re.findall(f"[{_SCRIPTS[name]}]", initials)))
    remedy = "Lucene has no analyser for it: put spaces between the words first."
    if script == "Thai":
        if language == "th":
            return
        remedy = 'Train with `language="th"`.'
    raise InputError(
        f'Most of the texts are in {script}, which the "{language}" analyser cannot split into '
        f"words. {remedy}"
    )
