"""The rule of two categories that become one."""

from msgspec.structs import replace

from lucene_mles.errors import InputError
from lucene_mles.rules.queries import quoted
from lucene_mles.rules.rule_set import Rule, RuleSet


def united(rule_set: RuleSet, source: str, target: str) -> RuleSet:
    """The target lets through, and includes, every text that either did; or this refuses.

    A category without a rule lets everything through, and a rejected one nothing.
    """
    rules = {id: rule_set.rules.get(id, Rule()) for id in (target, source)}
    ours, theirs = rules.values()
    if "reject" in (ours.action, theirs.action):
        rule = theirs if theirs.action == "accept" else ours
    else:
        for one, other in ((source, target), (target, source)):
            if conflicts := _one_sided(rules[one], rules[other]):
                raise InputError(
                    f'"{source}" cannot be merged into "{target}": the rule of "{one}" has '
                    f'{" and ".join(conflicts)}, which would veto texts that "{other}" takes. '
                    "Remove that, or give it to both, and merge again."
                )
        rule = _either(ours, theirs)
    return rule_set.with_rule(source, None).with_rule(target, None if rule == Rule() else rule)


def _one_sided(rule: Rule, other: Rule) -> list[str]:
    shared = set(other.negative)
    vetoes = {
        "negative": ", ".join(term for term in rule.negative if term not in shared),
        "require": "" if other.require else rule.require,
        "exclude": "" if other.exclude else rule.exclude,
    }
    return [f"{key} {quoted(value)}" for key, value in vetoes.items() if value]


def _either(ours: Rule, theirs: Rule) -> Rule:
    rule = replace(ours.merged(theirs), negative=ours.negative)
    if not (ours.positive and theirs.positive):  # They go on boosting, but need not occur.
        relevant = tuple(dict.fromkeys((*rule.positive, *rule.relevant)))
        rule = replace(rule, positive=(), relevant=relevant)
    if ours.exclude != theirs.exclude:
        rule = replace(rule, exclude=f"({ours.exclude}) AND ({theirs.exclude})")
    # What spoke against one category alone may be just what marks the other.
    shared = set(ours.irrelevant) & set(theirs.irrelevant)
    lowering = dict.fromkeys((*ours.irrelevant, *theirs.irrelevant))
    dropped = ", ".join(term for term in lowering if term not in shared)
    note = f"{rule.note}\nIrrelevant before the merge: {dropped}".strip() if dropped else rule.note
    return replace(rule, irrelevant=tuple(term for term in lowering if term in shared), note=note)
