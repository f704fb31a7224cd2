"""What training and learning say when they are done."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lucene_mles.cli.policy import describe
from lucene_mles.cli.terminal import counted, say

if TYPE_CHECKING:
    from lucene_mles.categorizer import Categorizer
    from lucene_mles.evidence.links.graph import Links
    from lucene_mles.model.overview import Info
    from lucene_mles.model.teaching import Lesson

NAMES_SHOWN = 10
FEW_EXAMPLES = 20  # Per category.


def summarise(model: "Categorizer", links: "Links | None") -> None:
    from lucene_mles.model.overview import FEWEST_TO_JUDGE

    info, summary = model.info(), model.summary()
    if links is not None:
        say(f"{links.origin}: {links.count(model.commit.examples.slots)}.")
    if gain := info.link_models.get("blend+neighbours"):
        figures = f"micro-F1 {gain.text_f1:.3f} without links, {gain.linked_f1:.3f} with"
        verdict = (
            "Links help"
            if gain.used
            else "Links show no sure gain, so blend will use the text alone"
        )
        say(f"{verdict} (cross-validated {figures}).")
    if summary.set_aside:
        say(
            f"{counted(summary.set_aside, 'document')} without a label seem not to be labelled "
            "yet, "
            "and are no examples. If they belong to no category, give --no-label nowhere."
        )
    _report_choices(info)
    categories = counted(info.categories, "category", "categories")
    if not info.examples:
        say(f"{model.path}: {categories}, known by their names. `mles learn` adds examples.")
        for line in describe(info.policy, summary):
            say(line)
        return
    blank = f", {summary.of_no_category:,} of them with no label" * bool(summary.of_no_category)
    say(f"{model.path}: {categories} from {counted(info.examples, 'example')}{blank}.")
    if summary.f1 is not None:
        say(f"Cross-validated micro-F1: {summary.f1:.3f}.")
    for line in describe(info.policy, summary):
        say(line)
    if small := summary.too_small:
        say(f"Too small to judge, with under {FEWEST_TO_JUDGE} examples: {_listed(small)}.")
    if universal := summary.on_every_example:
        say(
            f"Every example has {_listed(universal)}, so nothing shows where that ends. "
            "Add examples of other categories, or of none."
        )
    if conflicts := summary.contradictions:
        say(f"{counted(conflicts, 'text is', 'texts are')} repeated with other labels.")


def _report_choices(info: "Info") -> None:
    if info.unlabelled:
        verdict = (
            f"labels were guessed for {info.guessed:,}"
            if info.guessed
            else "they showed no gain, and are not used"
        )
        say(f"Kept {counted(info.unlabelled, 'unlabelled document')}: {verdict}.")
    if info.encoder and (share := info.encoder.share_encoded):
        asked = (
            "every text" if share == 1 else f"the {share:.0%} of texts that words leave in doubt"
        )
        say(f"The encoder is asked about {asked}.")
    elif info.encoder:
        say("The encoder showed no gain in cross-validation, so it is not run for answers.")
    elif info.examples < FEW_EXAMPLES * info.categories:
        say("With so few examples, --encoder Xenova/all-MiniLM-L6-v2 usually helps much.")


def report_lesson(lesson: "Lesson") -> None:
    replaced = f", {len(lesson.replaced):,} in place of older ones" * bool(lesson.replaced)
    say(f"Learned {counted(len(lesson.ids), 'document')}{replaced}.")
    if new := lesson.new_categories:
        say(f"{counted(len(new), 'new category', 'new categories')}: {_listed(new)}")
    if lesson.contradicted:
        say(f"The same text, or nearly, has other labels in: {_listed(lesson.contradicted)}.")
    for each in lesson.unheld[:NAMES_SHOWN]:
        verb = "still gets" if each.assigned else "still does not get"
        say(f"{each.id} {verb} {each.category}: {each.reason}.")
    if (more := len(lesson.unheld) - NAMES_SHOWN) > 0:
        say(f"... and {more:,} more such.")


def _listed(names: Sequence[str]) -> str:
    rest = len(names) - NAMES_SHOWN
    return ", ".join(names[:NAMES_SHOWN]) + f" and {rest:,} more" * (rest > 0)
