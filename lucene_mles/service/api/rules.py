"""Reading, previewing, suggesting and saving rules."""

import msgspec
from msgspec.structs import replace

from lucene_mles.core.documents import clean_id
from lucene_mles.errors import ConflictError
from lucene_mles.model.commit import Commit
from lucene_mles.rules.checking import Problem, check_rules
from lucene_mles.rules.rule_set import Rule, RuleSet, list_name, rule_from_mapping, term_list
from lucene_mles.service.api.records import MODEL, ByMethod, Committed, OneCategory, Strict
from lucene_mles.service.operations import Operations
from lucene_mles.service.served import ServedModel
from lucene_mles.service.slips import false_operators
from lucene_mles.tuning.preview import Effect, preview_rules
from lucene_mles.tuning.suggestion import Suggestion, suggest_rules

operations = Operations("Rules", MODEL)

HIDDEN = "(This note needs the token.)"


class NewRule(Rule, frozen=True, forbid_unknown_fields=True):
    """The keys are those of a rules file."""


class Rules(msgspec.Struct):
    version: str
    rules: dict[str, Rule]
    lists: dict[str, tuple[str, ...]]


class NewRules(Strict):
    """`version` is the one that was read with the rules being replaced."""

    version: str
    rules: dict[str, NewRule]
    lists: dict[str, tuple[str, ...]] = msgspec.field(default_factory=dict)


class RuleEdit(Strict):
    """`expected` is the category's rule as last read. For it and for `rule`, null is no rule."""

    category: str
    rule: NewRule | None
    expected: Rule | None


class SavedRule(msgspec.Struct):
    """`rule` is as stored, and is what the next edit should expect."""

    version: str
    rule: Rule | None


class Draft(ByMethod):
    category: str
    rule: NewRule | None


class ListEdit(Strict):
    """`expected` are the list's terms as last read. For them and for `terms`, null is no list."""

    name: str
    terms: tuple[str, ...] | None
    expected: tuple[str, ...] | None


class Problems(msgspec.Struct):
    """A rule with errors should not be saved."""

    errors: list[str]
    warnings: list[str]


class Preview(Problems):
    """`effect` is null if there are errors, nothing changes, or no example is cross-validated."""

    effect: Effect | None


class Suggestions(msgspec.Struct):
    suggestions: list[Suggestion]


@operations("GET", "/rules", lane="answer")
def read_rules(model: ServedModel, user: str | None) -> Rules:
    """Read all the rules and named lists.

    Without the token, a placeholder stands for each note. Sent back, it leaves the note as it is.
    """
    current = model.current
    rules = current.commit.rules.rules
    if user is None:
        rules = {id: replace(rule, note=rule.note and HIDDEN) for id, rule in rules.items()}
    return Rules(current.version, rules, current.commit.rules.lists)


@operations("PUT", "/rules", lane="edit")
def set_rules(model: ServedModel, user: str, body: NewRules) -> Committed:
    """Replace all the rules and named lists, unless the model has changed since they were read."""
    rules = {clean_id(id): _normalised(id, rule) for id, rule in body.rules.items()}
    lists = {
        list_name(name, "lists"): term_list(terms, f"[lists] {name}")
        for name, terms in body.lists.items()
    }
    with model.editing(user) as editable:
        if editable.version != body.version:
            raise ConflictError("The model has changed since that version. Read the rules again.")
        rules = {id: _with_note(rule, id, editable.rules) for id, rule in rules.items()}
        editable.set_rules(RuleSet({id: rule for id, rule in rules.items() if rule}, lists))
    return Committed(model.current.version)


@operations("PUT", "/rule", lane="edit")
def set_rule(model: ServedModel, user: str, body: RuleEdit) -> SavedRule:
    """Set or remove one category's rule, unless someone else has changed it."""
    rule = _normalised(body.category, body.rule)
    with model.editing(user) as editable:
        rule, expected = (
            _with_note(each, clean_id(body.category), editable.rules)
            for each in (rule, body.expected)
        )
        editable.set_rule(body.category, rule, expected=expected)
    return SavedRule(model.current.version, rule)


@operations("PUT", "/list", lane="edit")
def set_list(model: ServedModel, user: str, body: ListEdit) -> Committed:
    """Set or remove one named list, unless someone else has changed it."""
    name = list_name(body.name, "The list")
    with model.editing(user) as editable:
        lists = dict(editable.rules.lists)
        if lists.pop(name, None) != body.expected:
            raise ConflictError(f'The list "{name}" has been changed by someone else.')
        if body.terms is not None:
            lists[name] = term_list(body.terms, f"[lists] {name}")
        editable.set_rules(RuleSet(editable.rules.rules, lists))
    return Committed(model.current.version)


@operations("POST", "/rule/check", lane="answer", is_private=True)
def check_rule(model: ServedModel, body: Draft) -> Problems:
    """List what is wrong or doubtful in a rule."""
    return _checked(model.current.commit, body)[1]


@operations("POST", "/rule/preview", lane="study", is_private=True)
def preview_rule(model: ServedModel, body: Draft) -> Preview:
    """Check a rule, and list the training examples that it would fix and break, out of fold."""
    current = model.current
    rules, problems = _checked(current.commit, body)
    can_tell = current.info.cross_validated and not problems.errors
    effects = preview_rules(current.commit, rules, body.method) if can_tell else []
    return Preview(problems.errors, problems.warnings, effects[0] if effects else None)


@operations("GET", "/rule/suggestions", lane="study", is_private=True)
def suggest_terms(model: ServedModel, query: OneCategory) -> Suggestions:
    """Suggest terms that mend a category's cross-validation errors, if any do."""
    return Suggestions(suggest_rules(model.current.commit, query.method, [query.category]))


def _checked(commit: Commit, draft: Draft) -> tuple[RuleSet, Problems]:
    """All the rules with the draft among them, and its problems."""
    id = commit.categories[commit.taxonomy.number(draft.category)]
    rule, stored = _normalised(id, draft.rule) or Rule(), commit.rules.rules.get(id, Rule())
    rules = commit.rules.with_rule(id, None if rule == Rule() else rule)
    lists = {name: rules.lists[name] for name in rule.list_names() if name in rules.lists}
    own, fields = RuleSet(rules.only([id]).rules, lists), commit.examples.fields
    problems = check_rules(own, commit.analyzer, [id], "The rule", fields=fields)
    if not any(each.is_error for each in problems):
        problems += [  # What is already in force does not stand in the way of another change.
            Problem(getattr(rule, key) != getattr(stored, key), f"The rule, [{id}] {key}: {cause}")
            for key, cause in false_operators(rule, commit.analyzer)
        ]
    errors = [each.message for each in problems if each.is_error]
    return rules, Problems(errors, [each.message for each in problems if not each.is_error])


def _normalised(category: str, rule: Rule | None) -> Rule | None:
    """Spelled as a rules file's would be. A rule that says nothing is no rule."""
    read = rule and rule_from_mapping(msgspec.to_builtins(rule), f"The rule, [{category}]")
    return None if read == Rule() else read


def _with_note(rule: Rule | None, category: str, stored: RuleSet) -> Rule | None:
    if rule is None or rule.note != HIDDEN:
        return rule
    return replace(rule, note=stored.rules.get(category, Rule()).note)
