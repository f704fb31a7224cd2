"""Rules as their author wrote them, which is how a model stores them."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from lucene_mles.core import limits
from lucene_mles.core.documents import clean_id, well_formed
from lucene_mles.errors import InputError, did_you_mean

TERM_KEYS = ("positive", "negative", "relevant", "irrelevant")
EXPRESSION_KEYS = ("include", "require", "exclude")
KEYS = (*TERM_KEYS, *EXPRESSION_KEYS, "action", "strength", "note")
LIST_REFERENCE = re.compile(r"list:\s*([\w.-]+)")
GREATEST_STRENGTH = 100


class Rule(msgspec.Struct, frozen=True, omit_defaults=True):
    """One category's rule. The keys are described in `docs/rules.md`."""

    positive: tuple[str, ...] = ()
    negative: tuple[str, ...] = ()
    relevant: tuple[str, ...] = ()
    irrelevant: tuple[str, ...] = ()
    include: str = ""
    require: str = ""
    exclude: str = ""
    action: Literal["accept", "reject"] = "accept"
    strength: float | None = None
    note: str = ""

    def list_names(self) -> list[str]:
        """The named lists that this rule mentions."""
        terms = (*self.positive, *self.negative, *self.relevant, *self.irrelevant)
        return LIST_REFERENCE.findall("|".join((*terms, self.include, self.require, self.exclude)))

    def merged(self, other: "Rule") -> "Rule":
        """Both rules' terms, and either's expressions. This rule's action and strength prevail.

        A term that one rule wants and the other opposes is no longer opposed.
        """
        keys: dict[str, Any] = {}
        for key in TERM_KEYS:
            ours, theirs = getattr(self, key), getattr(other, key)
            if key in ("negative", "irrelevant"):
                ours, theirs = other._unwanted(ours), self._unwanted(theirs)
            keys[key] = tuple(dict.fromkeys((*ours, *theirs)))
        for key in EXPRESSION_KEYS:
            ours, theirs = getattr(self, key), getattr(other, key)
            differ = ours and theirs and ours != theirs
            keys[key] = f"{_bracketed(ours)} OR {_bracketed(theirs)}" if differ else ours or theirs
        strength = other.strength if self.strength is None else self.strength
        note = "\n".join(dict.fromkeys(filter(None, (self.note, other.note))))
        return replace(self, **keys, strength=strength, note=note)

    def _unwanted(self, terms: Iterable[str]) -> list[str]:
        wanted = {*self.positive, *self.relevant}
        return [term for term in terms if term not in wanted]


class RuleSet(msgspec.Struct, frozen=True, omit_defaults=True):
    """Rules by category id, and the named term lists that they share."""

    rules: dict[str, Rule] = {}
    lists: dict[str, tuple[str, ...]] = {}

    def with_rule(self, category: str, rule: Rule | None) -> "RuleSet":
        """With this rule for the category, or with none."""
        category, rules = clean_id(category), dict(self.rules)
        if rule is None:
            rules.pop(category, None)
        else:
            rules[category] = rule
        return replace(self, rules=rules)

    def renamed(self, old: str, new: str) -> "RuleSet":
        """With `old`'s rule under `new`, merged into any rule that is there already."""
        old, new = clean_id(old), clean_id(new)
        if old == new or old not in self.rules:
            return self
        rule = self.rules[new].merged(self.rules[old]) if new in self.rules else self.rules[old]
        return self.with_rule(old, None).with_rule(new, rule)

    def only(self, categories: Iterable[str]) -> "RuleSet":
        wanted = set(map(clean_id, categories))
        return replace(self, rules={id: rule for id, rule in self.rules.items() if id in wanted})

    def changed(self, other: "RuleSet") -> set[str]:
        """The categories whose rule, or a list that it uses, differs."""
        names = self.lists.keys() | other.lists.keys()
        edited = {name for name in names if self.lists.get(name) != other.lists.get(name)}
        return {
            category
            for category in self.rules.keys() | other.rules.keys()
            if self.rules.get(category) != other.rules.get(category)
            or (edited and edited.intersection(self.rules[category].list_names()))
        }


def rule_from_mapping(mapping: Mapping[str, Any], where: str) -> Rule:
    """A rule from a TOML table or JSON object. Terms and expressions are for `check_rules`."""
    if not isinstance(mapping, Mapping):
        raise InputError(f'{where}: a rule is a table of keys, such as positive = ["wheat"].')
    keys: dict[str, Any] = {}
    for key, value in mapping.items():
        if key not in KEYS:
            hint = did_you_mean(str(key), KEYS) or f" The keys are {', '.join(KEYS)}."
            raise InputError(f'{where}: a rule has no key "{well_formed(str(key))}".{hint}')
        if value is not None:
            read = term_list if key in TERM_KEYS else _READERS.get(key, _text)
            keys[key] = read(value, f"{where} {key}")
    limits.RULE_TERMS.check(sum(len(keys.get(key, ())) for key in TERM_KEYS), where)
    return Rule(**keys)


def term_list(value: object, where: str) -> tuple[str, ...]:
    """Terms in their one spelling: composed, with single spaces. A lone string is one term."""
    if isinstance(value, str) and re.search(r"[;,](?!\d)", value):
        raise InputError(f'{where}: write several terms as a list, such as ["wheat", "corn"].')
    terms = value if isinstance(value, list | tuple) else [value]
    for term in terms:
        if type(term) is not int and not isinstance(term, str):
            raise InputError(f"{where}: a term is text in quotes, not {term!r}.")
    return tuple(filter(None, (" ".join(well_formed(str(term)).split()) for term in terms)))


def list_name(name: str, where: str) -> str:
    name = well_formed(name).strip()
    if not LIST_REFERENCE.fullmatch(f"list:{name}"):
        raise InputError(f'{where}: "{name}" cannot name a list. Use letters, digits, - and _.')
    return name


def _bracketed(expression: str) -> str:
    """Safe beside OR. An earlier merge's result already is, so merging again nests no deeper."""
    outline, groups = re.sub(r'\\.|["“„«](?:\\.|[^\\"“”»])*["“”»]', "x", expression), 1
    while groups:
        outline, groups = re.subn(r"\([^()]*\)", "[]", outline)
    return expression if re.fullmatch(r"\[]( OR \[])*", outline) else f"({expression})"


def _text(value: object, where: str) -> str:
    if not isinstance(value, str):
        hint = " Join alternatives with OR." if isinstance(value, list) else ""
        raise InputError(f"{where}: this takes one piece of text in quotes.{hint}")
    return "\n".join(" ".join(line.split()) for line in well_formed(value).strip().splitlines())


def _action(value: object, where: str) -> str:
    action = _text(value, where).lower()
    if action not in ("accept", "reject"):
        raise InputError(f'{where}: "{action}" is neither "accept" nor "reject".')
    return action


def _strength(value: object, where: str) -> float:
    is_boolean = isinstance(value, bool)
    if is_boolean or not isinstance(value, int | float) or not 0 <= value <= GREATEST_STRENGTH:
        raise InputError(f"{where}: {value!r} is not a number from 0 to {GREATEST_STRENGTH}.")
    return float(value)


_READERS: dict[str, Any] = {"action": _action, "strength": _strength}
