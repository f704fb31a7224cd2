"""`mles policy`, and what training says of a policy."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Option

from lucene_mles.cli.parameters import Json, Model, open_model
from lucene_mles.cli.terminal import counted, show, show_json
from lucene_mles.errors import InputError

if TYPE_CHECKING:
    from lucene_mles.decision.policy import Policy
    from lucene_mles.model.overview import Summary

SingleLabel = Annotated[bool, Option("--single-label", help="Assign at most one category.")]
Precision = Annotated[
    float | None,
    Option(
        metavar="P", help="The share of tags that must be right; doubtful texts are for review."
    ),
]


def policy(
    model: Model,
    single_label: Annotated[
        bool | None,
        Option("--single-label/--multi-label", help="Assign at most one category, or any number."),
    ] = None,
    precision: Precision = None,
    no_precision: Annotated[
        bool, Option("--no-precision", help="Go back to the thresholds with the best F1.")
    ] = False,
    json: Json = False,
) -> None:
    """Show how a model decides, or change that. What is not named stays as it is."""
    if no_precision and precision is not None:
        raise InputError("Give --precision or --no-precision, not both.")
    with open_model(model) as opened:
        if single_label is not None or precision is not None or no_precision:
            with opened.transaction():
                old = opened.policy
                opened.set_policy(
                    single_label=old.single_label if single_label is None else single_label,
                    precision=old.precision
                    if precision is None and not no_precision
                    else precision,
                )
        current, summary = opened.policy, opened.summary()
    if json:
        show_json([{"policy": current, "outcome": summary.outcome}])
    else:
        show("\n".join([*describe(current, summary)] if current else ["Policy: none."]))


def describe(policy: "Policy", summary: "Summary") -> Iterator[str]:
    if summary.is_single_label and not policy.single_label:
        yield "Every example has one label. `mles policy MODEL --single-label` assigns no more."
    if (outcome := summary.outcome) is None:
        return
    yield f"Policy: {policy}."
    if not outcome.is_met:
        yield (
            f"A precision of {policy.precision} cannot be met on the evidence of "
            f"{counted(outcome.examples, 'cross-validated example')}, so nearly all texts will be "
            "for review. Add examples, look at `mles audit`, or lower it with `mles policy`."
        )
    if outcome.precision is not None:
        review = f", with {outcome.review:.1%} for review" * (policy.precision is not None)
        yield (
            f"Cross-validated: precision {outcome.precision:.3f} at a coverage of "
            f"{outcome.coverage:.1%}{review}."
        )
