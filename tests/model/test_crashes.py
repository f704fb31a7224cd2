"""Killed and interrupted writers, and full disks. MLES_KILLS=200 runs the long version."""

import itertools
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from lucene_mles import Categorizer, Document, jvm
from lucene_mles.core.vocabulary import Concept, Vocabulary
from lucene_mles.errors import ModelError
from lucene_mles.lucene.index import draft, layout
from lucene_mles.rules.rule_set import Rule
from tests.model.states import PATIENCE, finish, start, state, state_on_disk

KILLS = int(os.environ.get("MLES_KILLS", "3"))
DOCUMENTS = [Document(str(n), f"wheat w{n} w{n % 4}", ["abcd"[n % 4]]) for n in range(12)]
EDITS = {
    "learn": lambda model: model.learn([Document("0", "honey", ["bees"])]),
    "forget": lambda model: model.forget(["1"]),
    "add": lambda model: model.add_category("bees", "Honey"),
    "rename": lambda model: model.rename_category("a", "z"),
    "merge": lambda model: model.merge_categories("a", "b"),
    "remove": lambda model: model.remove_category("a"),
    "rule": lambda model: model.set_rule("a", Rule(negative=("wheat",))),
    "vocab": lambda model: model.set_vocabulary(Vocabulary({"a": Concept("a", {"en": "Rye"})})),
    "refit": lambda model: model.refit(),
    "unlearn": lambda model: model.unlearn(["2"]),
    "rollback": lambda model: model.rollback(model.log()[-1].version),
    "promote": lambda model: _promote_to(model.path),
}
KINDS = ["train", "overwrite", *EDITS]


def _promote_to(path):
    with Categorizer.open(path) as model:
        first = model.log()[-1].version
    with Categorizer.open(path, version=first, wait=0) as source:
        source.promote(path, force=True)


def change(kind, path):
    if kind in EDITS:
        with Categorizer.open(path, wait=0) as model:
            EDITS[kind](model)
    else:
        Categorizer.train(path, DOCUMENTS[:9], overwrite=kind == "overwrite", wait=0).close()


def change_all(folder):
    """In the process to be killed: once for practice, and then every kind at once, over and over.

    Each change has its own copy of the model, so one kill catches every kind at some moment.
    """

    def repeat(kind, rounds):
        for number in rounds:
            path = f"{folder}/{kind}/{number}"
            if kind != "train":
                os.rename(shutil.copytree(f"{folder}/old", f"{folder}/{kind}.copy"), path)  # noqa: PTH104
            change(kind, path)
            print(f"{kind}/{number}\n", end="")

    for kind in KINDS:
        repeat(kind, [0])
    with ThreadPoolExecutor(len(KINDS)) as pool:
        list(pool.map(lambda kind: repeat(kind, itertools.count(1)), KINDS))


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    with Categorizer.train(tmp_path_factory.mktemp("crashes") / "old", DOCUMENTS[:11]) as model:
        model.learn(DOCUMENTS[11:])
    return model.path


@pytest.fixture(scope="module")
def states(old):
    """Before any change, and after each kind."""
    found = {"old": state_on_disk(old)}
    for kind in KINDS:
        path = old.with_name(kind) if kind == "train" else shutil.copytree(old, old.with_name(kind))
        change(kind, path)
        found[kind] = state_on_disk(path)
        assert found[kind] != found["old"]
    return found


def _assert_old_or_new(path, kind, states, is_acknowledged):
    if kind == "train" and not list(path.glob("segments_*")):
        with pytest.raises(ModelError):
            Categorizer.open(path)
        is_new = False
    else:
        with Categorizer.open(path) as model:
            assert model.check() > 0
            is_new = state(model) == states[kind]
            assert is_new or state(model) == states["old"]
    assert is_new or not is_acknowledged
    if is_new:
        with Categorizer.open(path, wait=0) as model:
            model.add_category("next")
    else:
        change(kind, path)
        assert state_on_disk(path) == states[kind]


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_killed_writer_leaves_the_old_state_or_the_new(seed, old, states, tmp_path):
    chance = random.Random(seed)
    shutil.copytree(old, tmp_path / "old")
    for kind in KINDS:
        (tmp_path / kind).mkdir()
    code = "import sys, tests.model.test_crashes as tests; tests.change_all(sys.argv[1])"
    with start(code, tmp_path) as writer:
        done = [writer.stdout.readline() for _ in range(len(KINDS) + chance.randrange(15))]
        time.sleep(chance.random() / 5)
        writer.kill()
        done = "".join([*done, writer.stdout.read()]).split()
        assert (writer.wait(), writer.stderr.read()) == (-signal.SIGKILL, "")
    for kind in KINDS:
        last = max((tmp_path / kind).iterdir(), key=lambda path: int(path.name))
        _assert_old_or_new(last, kind, states, f"{kind}/{last.name}" in done)
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize("kind", ["train", "overwrite", "learn"])
def test_ctrl_c_after_any_step_leaves_a_model_to_go_on_with(
    kind, old, states, tmp_path, monkeypatch
):
    """The last two are the moves into the model's directory, of segments and of the commit."""
    call, sync, stops = jvm.call_unlocked, draft._sync, []
    for step in ["updateDocument", "flush", "commit", "rollback", "moved", "published"]:

        def interrupted(*arguments, step=step):
            call(*arguments)
            if arguments[2] == step and not stops:
                stops.append(step)
                raise KeyboardInterrupt

        def interrupted_sync(folder, step=step):
            sync(folder)
            is_published = not layout.latest_commit(folder / layout.DRAFT)
            if step == ("published" if is_published else "moved") and not stops:
                stops.append(step)
                raise KeyboardInterrupt

        stops.clear()
        path = tmp_path / step if kind == "train" else shutil.copytree(old, tmp_path / step)
        with monkeypatch.context() as patch:
            patch.setattr(jvm, "call_unlocked", interrupted)
            patch.setattr(draft, "_sync", interrupted_sync)
            with pytest.raises(KeyboardInterrupt):
                change(kind, path)
        assert path.exists() == (kind != "train" or step == "published")
        _assert_old_or_new(path, kind, states, step == "published")


def test_ctrl_c_stops_the_command_without_a_traceback(old, states, tmp_path):
    path, corpus = shutil.copytree(old, tmp_path / "model"), tmp_path / "corpus.jsonl"
    os.mkfifo(corpus)
    code = """
        import signal
        from lucene_mles.cli import main
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
        main()
    """
    with start(code, "learn", path, corpus) as command:
        with corpus.open("w"):  # Returns when the command, holding the lock, begins to read.
            command.send_signal(signal.SIGINT)
        _, err = command.communicate(timeout=PATIENCE)
    assert command.returncode in (1, 130)
    assert "Traceback" not in err
    _assert_old_or_new(path, "learn", states, False)


FILL = """
    import os, pathlib, resource, shutil, sys
    from lucene_mles import MlesError
    from tests.model.states import state_on_disk
    from tests.model.test_crashes import KINDS, change

    old, folder, how = map(pathlib.Path, sys.argv[1:])
    state_on_disk(old)
    unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
    for kind in KINDS:
        path = folder / kind if kind == "train" else shutil.copytree(old, folder / kind)
        filler = (folder / "filler").open("wb", buffering=0)
        if how.name == "limit":
            resource.setrlimit(resource.RLIMIT_FSIZE, (900, unlimited[1]))
        else:
            filler.truncate(filler.write(bytes(4 << 20)) - KINDS.index(kind) % 3 * 4096)
        try:
            change(kind, path)
        except MlesError as error:
            print(error)
        resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
        filler.truncate(0)
        assert not path.exists() if kind == "train" else state_on_disk(path) == state_on_disk(old)
        change(kind, path)
"""


def test_a_file_size_limit_leaves_the_old_state(old, states, tmp_path):
    messages = finish(start(FILL, old, tmp_path, "limit", LC_ALL="C")).splitlines()
    assert ["File too large" in message for message in messages] == [True] * len(KINDS)


def test_a_full_disk_leaves_the_old_state(old, states, tmp_path):
    script = 'mount -t tmpfs -o size=4m tmpfs "$0" && exec "$@"'
    small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, str(tmp_path)]
    if sys.platform != "linux" or subprocess.run([*small_disk, "true"]).returncode:
        pytest.skip("this system has no private mounts for ordinary users")
    process = start(FILL, old, tmp_path, "fill", inside=small_disk, LC_ALL="C")
    messages = finish(process).splitlines()
    assert ["No space left" in message for message in messages] == [True] * len(KINDS)
