"""Why a rule did what it did to a text."""

from typing import Literal

import msgspec

from lucene_mles.rules.circuit import INCLUDE, MET, POSITIVE, TALLIES, VETO, empty_block, outcome
from lucene_mles.rules.compiling import CompiledRule
from lucene_mles.rules.reading import Reading

Effect = Literal["boost", "lower", "veto", "include", "pass"]

_EFFECTS: dict[str, Effect] = {
    "positive": "boost",
    "relevant": "boost",
    "irrelevant": "lower",
    "negative": "veto",
    "exclude": "veto",
    "include": "include",
    "require": "pass",
}


class Finding(msgspec.Struct, frozen=True):
    """A term or expression as written, what it did, and where in the text it matched.

    A `positive` or `require` finding that vetoes is about something missing, and has no spans.
    `pass` is a `require` that is met, a vetoed `include`, or an absence that `include` overrides.
    """

    key: str
    term: str
    effect: Effect
    spans: list[tuple[int, int]] = []


def findings_of(compiled: CompiledRule, reading: Reading) -> list[Finding]:
    rule = compiled.rule
    if rule.action == "reject":
        return [Finding("action", "reject", "veto")]
    block, matches = empty_block(rule), []
    for key, written, query in compiled.clauses:
        if (spans := reading.spans(query)) is not None:
            block[TALLIES[key]] += 1
            matches.append((key, written, spans))
    verdict, _ = outcome.py_func(block)
    findings = [
        Finding(
            key, written, "pass" if (key, verdict) == ("include", VETO) else _EFFECTS[key], spans
        )
        for key, written, spans in matches
    ]
    missing: Effect = "pass" if verdict == INCLUDE else "veto"
    if rule.positive and not block[POSITIVE]:
        findings.append(Finding("positive", ", ".join(rule.positive), missing))
    if not block[MET]:
        findings.append(Finding("require", rule.require, missing))
    return findings
