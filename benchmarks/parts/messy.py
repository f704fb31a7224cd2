"""Text and training sets as users really have them, beside clean ones."""

import html
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from benchmarks.harness import Figure, copied, documents, micro_f1, model_path, trained
from lucene_mles import Categorizer, Document, Rule

MOST_F1_LOST = 0.003
MOST_F1_LOST_IN_TRAINING = 0.015
PAGE = """<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">
<style>body {{ margin: 0 auto; font-family: serif }} .market td {{ padding: 2px }}</style>
<script>window.shares = []; function trade(oil, gold) {{ shares.push(oil < gold) }}</script></head>
<body><div class="story interest"><!-- money supply --><p>{}</p>&nbsp;&copy;</div></body></html>"""
COLUMN = 30
LIGATURES = {"ffi": "\ufb03", "ff": "\ufb00", "fi": "\ufb01", "fl": "\ufb02"}
FULL_WIDTH = {ord(each): ord(each) + 0xFEE0 for each in "abcdefghijklmnopqrstuvwxyz"}


def _broken(mark: str, text: str) -> str:
    return re.sub(r"\b([a-z]{3})([a-z]{3,})\b", rf"\1{mark}\2", text)


def _typeset(text: str) -> str:
    """Under its headline, in a newspaper's column. Any word in small letters may be broken."""
    headline, _, body = text.partition("\n")
    lines = [headline, ""]
    for word in body.split():
        room = COLUMN - len(lines[-1])
        if len(word) > room:
            cut = room - 1 if 4 <= room < len(word) - 1 and word.isalpha() and word.islower() else 0
            lines[-1] += f"{word[:cut]}-" if cut else ""
            lines.append(f"{word[cut:]} ")
        else:
            lines[-1] += f"{word} "
    return "\n".join(lines)


DISGUISES: dict[str, Callable[[str], str]] = {
    "in a web page": lambda text: PAGE.format(html.escape(text).replace("\n", "<br>\n")),
    "soft hyphens": partial(_broken, "\u00ad"),
    "zero-width spaces": partial(_broken, "\u200b"),
    "hyphens at lines' ends": _typeset,
    "ligatures": lambda text: re.sub("|".join(LIGATURES), lambda found: LIGATURES[found[0]], text),
    "full-width letters": lambda text: text.translate(FULL_WIDTH),
    "capitals": str.upper,
}


def run() -> Iterator[Figure]:
    for part in (_disguised, _lopsided, _twice, _mostly_unlabelled, _corrected, _merged):
        yield from part()


def _disguised() -> Iterator[Figure]:
    test = documents("reuters", "test")
    with Categorizer.open(model_path("reuters")) as model:
        yield Figure("reuters, clean: micro-F1", clean := micro_f1(model, test))
        for name, disguise in DISGUISES.items():
            f1 = micro_f1(model, [replace(each, contents=disguise(each.contents)) for each in test])
            yield Figure(f"reuters, {name}: micro-F1 lost", clean - f1, at_most=MOST_F1_LOST)


def _lopsided() -> Iterator[Figure]:
    """Four hundred queries of several intents under one label, and ten of one other intent."""
    train, test, found = documents("banking77", "train"), documents("banking77", "test"), Counter()
    intents = sorted({each.labels[0] for each in train})
    for seed in range(10):
        chance = random.Random(seed)
        minor, *major = chance.sample(intents, 7)
        many = chance.sample([each for each in train if each.labels[0] in major], 400)
        few = chance.sample([each for each in train if each.labels[0] == minor], 10)
        with trained([replace(each, labels=["major"]) for each in many] + few) as model:
            for hits in model.classify_batch([each for each in test if each.labels[0] == minor]):
                found.update(["all", *("major" if hit.id == "major" else "own" for hit in hits)])
    name = "banking77, 400 against 10: the minority's queries that get"
    yield Figure(f"{name} their own label", found["own"] / found["all"], at_least=0.5)
    yield Figure(f"{name} the majority's", found["major"] / found["all"], at_most=0.5)


def _twice() -> Iterator[Figure]:
    once, test = _stories(900), documents("reuters", "test")
    copies = [replace(each, id=f"copy of {each.id}") for each in once]
    with trained(once) as clean, trained(once + copies) as doubled:
        yield Figure("reuters, 900 stories: micro-F1", f1 := micro_f1(clean, test))
        least = round(f1 - MOST_F1_LOST_IN_TRAINING, 4)
        yield Figure("reuters, each twice: micro-F1", micro_f1(doubled, test), at_least=least)
        yield Figure("reuters, 900 stories: F1 shown", shown := clean.summary().f1)
        most = round(shown + MOST_F1_LOST_IN_TRAINING, 4)
        yield Figure("reuters, each twice: F1 shown", doubled.summary().f1, at_most=most)


def _mostly_unlabelled() -> Iterator[Figure]:
    stories, test = _stories(3060), documents("reuters", "test")
    blank = [replace(each, labels=[]) for each in stories[60:]]
    with trained(stories[:60]) as alone, trained(stories[:60] + blank) as among:
        yield Figure("reuters, 60 stories: micro-F1", f1 := micro_f1(alone, test))
        least = round(f1 - MOST_F1_LOST_IN_TRAINING, 4)
        yield Figure("reuters, among 3,000 unlabelled: micro-F1", micro_f1(among, test), least)


def _corrected() -> Iterator[Figure]:
    with _reuters() as model:
        errors = _errors(model, documents("reuters", "test"))[:100]
        at_once = 0
        for each in errors:
            model.learn([each])
            at_once += not _errors(model, [each])
        yield Figure("reuters, 100 errors taught: right at once", at_once, at_least=100)
        model.refit()
        later = len(errors) - len(_errors(model, errors))
        yield Figure("reuters, 100 errors taught: right after a refit", later, at_least=100)


def _merged() -> Iterator[Figure]:
    test = documents("reuters", "test")
    truth = {each.id for each in test if {"corn", "grain"} & set(each.labels)}

    def f1(model: Categorizer) -> float:
        answers = zip(test, model.classify_batch(test), strict=True)
        found = {each.id for each, hits in answers if {"corn", "grain"} & {hit.id for hit in hits}}
        return 2 * len(found & truth) / (len(found) + len(truth))

    with _reuters() as model:
        model.set_rule("corn", Rule(positive=("corn", "maize")))
        yield Figure("reuters, grain or corn, which has a rule: F1", before := f1(model))
        model.merge_categories("corn", "grain")
        least = round(before - MOST_F1_LOST_IN_TRAINING, 4)
        yield Figure("reuters, corn merged into grain: F1", f1(model), at_least=least)


def _errors(model: Categorizer, examples: Sequence[Document]) -> list[Document]:
    answers = zip(examples, model.classify_batch(examples), strict=True)
    return [each for each, hits in answers if {hit.id for hit in hits} != set(each.labels)]


def _stories(count: int) -> list[Document]:
    labelled = [each for each in documents("reuters", "train") if each.labels]
    return random.Random(0).sample(labelled, count)


@contextmanager
def _reuters() -> Iterator[Categorizer]:
    with copied("reuters") as path, Categorizer.open(path) as model:
        yield model
