"""What all requests share: the models, the tokens, and the threads behind the event loop."""

import logging
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from lucene_mles.categorizer import Categorizer
from lucene_mles.core.documents import well_formed
from lucene_mles.core.parallel import CORES
from lucene_mles.errors import InputError, NotFoundError, did_you_mean
from lucene_mles.service import limits
from lucene_mles.service.lanes import Lane, Room
from lucene_mles.service.served import ServedModel

SECONDS_BETWEEN_LOOKS = 0.1

log = logging.getLogger("lucene_mles")


class Service:
    """Each kind of slow work has its own lane, so that edits and studies never delay answers."""

    def __init__(
        self, models: Sequence[ServedModel], tokens: Mapping[str, str], is_read_only: bool
    ) -> None:
        self.models = {model.name: model for model in models}
        self.tokens, self.is_read_only = tokens, is_read_only  # The tokens are by name.
        self.requests = Room(limits.REQUESTS.value)
        self.bodies = Room(max(limits.BODIES.value, limits.BODY.value))
        self.lanes = {
            "answer": Lane("answer", max(CORES, 2)),
            "explain": Lane("explain", 2),
            "study": Lane("study", 2),
            "edit": Lane("edit", 1),
        }
        self._closing = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="mles-watch", daemon=True)
        self._watcher.start()

    def model(self, name: str) -> ServedModel:
        if name not in self.models:
            raise NotFoundError(f'No model "{name}" is served.{did_you_mean(name, self.models)}')
        return self.models[name]

    @property
    def is_changing(self) -> bool:
        """Whether a commit is being written or loaded, which holds the lock on Java."""
        is_loading = any(model.refreshing.locked() for model in self.models.values())
        return is_loading or self.lanes["edit"].room.taken > 0

    def close(self) -> None:
        self._closing.set()
        self._watcher.join()
        for lane in self.lanes.values():
            lane.close()

    def _watch(self) -> None:
        failing: set[str] = set()
        while not self._closing.wait(SECONDS_BETWEEN_LOOKS):
            for name, model in self.models.items():
                try:
                    model.refresh()
                    model.drift.count_tags()
                    model.drift.study_sample(model.current.predictor)
                    failing.discard(name)
                except Exception as error:  # The watcher must outlive any one bad commit.
                    if name not in failing:
                        log.warning("%s is still served as it was. %s", name, error)
                    failing.add(name)


@contextmanager
def open_service(
    paths: Sequence[Path], tokens: Mapping[str, str], is_read_only: bool = False
) -> Iterator[Service]:
    """A model is named after its directory."""
    homes: dict[str, Path] = {}
    for path in paths:
        name = well_formed(Path(os.path.normpath(path.absolute())).name)
        if name in homes:
            raise InputError(
                f'{homes[name]} and {path} would both be served as "{name}". '
                "Rename one, or link to it under another name."
            )
        homes[name] = path
    with ExitStack() as stack:
        models = [
            ServedModel(name, stack.enter_context(Categorizer.open(path)))
            for name, path in homes.items()
        ]
        yield stack.enter_context(closing(Service(models, tokens, is_read_only)))
