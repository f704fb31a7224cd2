"""Lucene's query syntax, parsed into a tree of `Written` leaves."""

import re
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple, NoReturn

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from lucene_mles.errors import InputError
from lucene_mles.rules.queries import (
    CLOSING_QUOTES,
    OPENING_QUOTES,
    AtLeast,
    Not,
    Query,
    Written,
    all_of,
    any_of,
    quoted,
)
from lucene_mles.rules.rule_set import LIST_REFERENCE
from lucene_mles.rules.terms import FIELD, URL, innermost

DEEPEST = 32

_SPECIAL = rf"\s()\[\]{{}}:^~*?!\\{OPENING_QUOTES}{CLOSING_QUOTES}"
_COUNT = r"@[0-9]{1,9}(?![^\s)])"
_WORD = rf"(?![-+]|&&|\|\|)(?:\\.|(?<=\d):(?=\d)|[^{_SPECIAL}])+"
_SLASH = r"\/"
_URL = URL.replace("/", _SLASH) + rf"[^\s(){OPENING_QUOTES}{CLOSING_QUOTES}]+"
_GRAMMAR = rf"""
    group: first later*
    first: [NOT | PLUS] fields atom -> clause
    later: [AND | OR] [NOT | PLUS] fields atom -> clause
    fields: FIELD*
    atom: WORD | URL | PREFIX | PHRASE [SLOP] | LIST [COUNT] | OPEN group _CLOSE [COUNT]

    AND.5: /AND(?![^{_SPECIAL}])|&&/
    OR.5: /OR(?![^{_SPECIAL}])|\|\|/
    NOT.5: /NOT(?![^{_SPECIAL}])|[-!]/
    PLUS: "+"
    COUNT.4: /{_COUNT}/
    LIST.4: /{LIST_REFERENCE.pattern}/
    FIELD.3: /{FIELD.replace("/", _SLASH)}/
    URL.3: /{_URL}/
    PREFIX.2: /{_WORD}\*(?![^\s)])/
    WORD: /{_WORD}/
    PHRASE: /[{OPENING_QUOTES}](?:\\.|[^\\{CLOSING_QUOTES}])*[{CLOSING_QUOTES}]/
    SLOP: /~[0-9]{{1,9}}(?![^\s)])/
    OPEN: "("
    _CLOSE: ")"
    %ignore /\s+/
"""
_STRAY = {
    OPENING_QUOTES + CLOSING_QUOTES: "this quotation mark has no partner.",
    "*?": "the only wildcard is a * at the end of a word, as in export*.",
    "~": 'a ~ goes between a phrase and a number, as in "oil price"~3. There are no fuzzy terms.',
    "^": "an expression matches or does not, so it has no boosts. Use relevant terms.",
    "[]{}": "there are no ranges. Group with round brackets.",
}


class _Clause(NamedTuple):
    joint: str  # AND, OR or nothing, before the clause.
    sign: str  # NOT, PLUS or nothing.
    query: Query
    at: int


def parse_expression(text: str) -> tuple[Query, dict[str, str]]:
    """The tree, and its flaws' causes with their severity.

    What has no meaning at all raises an `InputError`, which gives its position.
    """
    builder = _Builder(text)
    try:
        tree = _parser().parse(text)
    except UnexpectedCharacters as error:
        causes = (cause for marks, cause in _STRAY.items() if error.char in marks)
        escape = f"put a backslash before a {error.char} that is part of a word."
        builder.refuse(error.pos_in_stream or 0, next(causes, escape))
    except UnexpectedToken as error:
        token = error.token
        if token.type == "$END":
            missing = "a closing bracket" if "_CLOSE" in error.expected else "a term"
            builder.refuse(len(text), f"{missing} is missing at the end.")
        cause = _STRAY["~"] if token.type == "SLOP" else f"{quoted(token)} cannot stand here."
        builder.refuse(token.start_pos, cause)
    return builder.group(tree, (), 0, None), builder.flaws


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="group", parser="lalr", lexer="basic")


class _Builder:
    def __init__(self, text: str) -> None:
        self._text = text
        self.flaws: dict[str, str] = {}
        self._causes: set[str] = set()

    def refuse(self, at: int, cause: str) -> NoReturn:
        raise InputError(self._located(at, cause))

    def group(self, tree: Tree, fields: tuple[str, ...], depth: int, count: int | None) -> Query:
        clauses = [self._clause(clause, fields, depth) for clause in tree.children]
        self._check_operators(tree.children)
        has_and = any(clause.joint == "AND" for clause in clauses)
        required: list[Query] = []
        options: list[_Clause] = []
        for number, clause in enumerate(clauses):
            joint, sign, query, at = clause
            before_or = number + 1 < len(clauses) and clauses[number + 1].joint == "OR"
            is_bare = number > 0 and not joint
            if has_and and (joint == "OR" or (is_bare and not sign)):
                self.refuse(
                    at, "AND is mixed with OR, or with a space that means OR. Add brackets."
                )
            if is_bare and sign == "NOT" and before_or:
                self.refuse(at, "it is unclear how far this NOT reaches. Add brackets.")
            if has_and or sign == "PLUS" or (sign and joint != "OR" and not before_or):
                required.append(query)
                continue
            if is_bare and options and count is None:
                self._warn(at, "a space between terms means OR. Write OR, AND, or a quoted phrase.")
            options.append(clause)
        if count is not None:
            required.append(AtLeast(count, tuple(option.query for option in options), True))
        elif options and any(clause.sign == "PLUS" for clause in clauses):
            self._warn(options[0].at, "beside a term with +, a term without one has no effect.")
        elif options:
            required.append(any_of(option.query for option in options))
        return all_of(required)

    def _clause(self, tree: Any, fields: tuple[str, ...], depth: int) -> _Clause:
        *operators, names, atom = tree.children
        joint, sign = [None, *operators][-2:]
        if sign and len(sign) == 1 and self._text[sign.end_pos].isspace():
            cause = f"Lucene ignores a {sign} with a space after it. Write OR, or join the {sign}"
            self._warn(sign.start_pos, f"{cause} to its term.", "slip")
        query = self._atom(atom.children, (*fields, *(name[:-1] for name in names.children)), depth)
        return _Clause(
            joint.type if joint else "",
            sign.type if sign else "",
            Not(query) if sign and sign.type == "NOT" else query,
            (joint or sign or [*names.children, *atom.children][0]).start_pos,
        )

    def _atom(self, parts: list[Any], fields: tuple[str, ...], depth: int) -> Query:
        token, field = parts[0], innermost(fields)
        number = self._number(parts[-1]) if len(parts) > 1 else None
        if token.type == "OPEN":
            if depth == DEEPEST:
                self.refuse(token.start_pos, f"brackets are nested more than {DEEPEST} deep.")
            return self.group(parts[1], fields, depth + 1, number)
        bare = {"PHRASE": token[1:-1], "PREFIX": token[:-1]}.get(token.type, str(token))
        text = re.sub(r"\\(.)", r"\1", bare)
        if "exact" in fields:
            if number or token.type in ("LIST", "PREFIX"):
                self.refuse(token.start_pos, "exact: takes a word or a phrase, without * or ~.")
            return Written("exact", text, field)
        if token.type == "WORD" and re.fullmatch(r"/.+/", token):
            self.refuse(
                token.start_pos, "there are no regular expressions. List the forms with OR."
            )
        if token.type == "WORD" and re.fullmatch(r"NEAR(/\d+)?|(W|ADJ)/\d+", token):
            self.refuse(token.start_pos, 'write proximity as a phrase, such as "oil price"~3.')
        if token.type == "LIST":
            members = Written("list", token.removeprefix("list:").strip(), field)
            return members if number is None else AtLeast(number, (members,), True)
        if token.type == "PREFIX":
            return Written("prefix", text, field)
        if token.type == "PHRASE" and re.search(r"\w\*", bare):
            self.refuse(token.start_pos, "a phrase cannot hold a prefix. List its forms with OR.")
        is_anywhere = token.type == "WORD" and "_" in text
        return Written("words" if is_anywhere else "phrase", text, field, number or 0)

    def _number(self, token: Token | None) -> int | None:
        if token and token.type == "COUNT" and int(token[1:]) == 0:
            self.refuse(token.start_pos or 0, "at least 0 is always true. Give 1 or more.")
        return int(token[1:]) if token else None

    def _warn(self, at: int, cause: str, severity: str = "doubtful") -> None:
        if cause not in self._causes:
            self._causes.add(cause)
            self.flaws[self._located(at, cause)] = severity

    def _check_operators(self, clauses: list[Any]) -> None:
        """A word such as "and" is taken for an operator if a term follows it directly."""
        for clause, following in pairwise(clauses):
            *_, names, atom = clause.children
            word = atom.children[0]
            is_joined = following.children[-4:-3] not in ([], [None])
            if word.upper() in ("AND", "OR", "NOT") and not names.children and not is_joined:
                cause = f"{quoted(word)} is read as a word. Put quotes round it if it is one."
                cause += f" If it is an operator, write {word.upper()}."
                self._warn(word.start_pos, cause, "slip")

    def _located(self, at: int, cause: str) -> str:
        near = " ".join(self._text[max(0, at - 15) : at + 15].split())
        return f"at character {at + 1}, near {quoted(near)}: {cause}"
