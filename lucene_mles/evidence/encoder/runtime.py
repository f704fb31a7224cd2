"""Finding a sentence encoder in ONNX form, making sure that it is the right one, and running it."""

import hashlib
import json
import os
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from lucene_mles.errors import InputError, ModelError

VARIABLE = "MLES_ENCODER"
MOST_TOKENS = 128
MOST_CHARACTERS = 16 * MOST_TOKENS
CACHED_TEXTS = 1024  # An explanation asks about its text several times.
GRAPHS = [f"{at}model{kind}.onnx" for kind in ("_quantized", "") for at in ("onnx/", "")]
TOKENIZER, POOLING = "tokenizer.json", "1_Pooling/config.json"
_INPUTS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}


class EncoderId(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A hub's model at a revision, or a folder, which has none; and its files' SHA-256."""

    name: str
    revision: str = ""
    checksum: str = ""


class Runtime:
    """Any thread may use it."""

    def __init__(self, folder: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Or importing it starts an uploader.
        import onnxruntime
        import tokenizers

        graph = next((folder / name for name in GRAPHS if (folder / name).is_file()), None)
        if graph is None or not (folder / TOKENIZER).is_file():
            raise InputError(f"{folder} is no encoder: it needs {TOKENIZER} and onnx/model.onnx.")
        files = [graph, folder / TOKENIZER, *filter(Path.is_file, [folder / POOLING])]
        weights, spelling, *pooling = contents = [file.read_bytes() for file in files]
        self.checksum = hashlib.sha256(b"".join(contents)).hexdigest()
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            self._tokenizer = tokenizers.Tokenizer.from_str(spelling.decode()).compile()
            self._truncation = tokenizers.Truncation(MOST_TOKENS)
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            self._inputs = [each.name for each in self._session.get_inputs()]
            outputs = [each.name for each in self._session.get_outputs()]
            self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
            self._takes_first = any(
                json.loads(each).get("pooling_mode_cls_token") for each in pooling
            )
            self.encode = lru_cache(CACHED_TEXTS)(self._encode)
            self.dimensions = len(self.encode("a"))
        except Exception as error:  # Neither library has a family of its own.
            raise InputError(f"{folder} cannot be run as a sentence encoder: {error}") from error

    def tokens(self, text: str) -> Any:
        return self._tokenizer.encode(text, padding=None, truncation=self._truncation)

    def run(self, texts: Sequence[Any]) -> np.ndarray:
        """Unit vectors, for texts as equally many tokens."""
        inputs = {
            name: np.array([getattr(each, _INPUTS[name]) for each in texts], np.int64)
            for name in self._inputs
        }
        vectors = self._session.run([self._output], inputs)[0]
        if vectors.ndim == 3:
            vectors = vectors[:, 0] if self._takes_first else vectors.mean(axis=1)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def _encode(self, text: str) -> np.ndarray:
        """As it is stored. One text at a time: a quantised graph scales its numbers by the whole
        batch, so a text's vector would depend on its neighbours."""
        return self.run([self.tokens(text)])[0].astype(np.float16)


def identify(name: str | os.PathLike[str], revision: str = "") -> EncoderId:
    """The user has named it, so one that is no folder is downloaded."""
    _require_extra()
    if Path(name).is_dir():
        found = EncoderId(str(Path(name).resolve()))
    else:
        found = EncoderId(str(name), _download(str(name), revision))
    return msgspec.structs.replace(found, checksum=_loaded(_folder(found)).checksum)


@cache
def runtime_of(wanted: EncoderId) -> Runtime:
    """Opens no connection, unless the user names an encoder in `VARIABLE`."""
    _require_extra()
    named = os.environ.get(VARIABLE)
    found = identify(named, wanted.revision * (named == wanted.name)) if named else wanted
    advice = f"Set {VARIABLE} to a folder that holds it" + ", or to that name" * bool(
        wanted.revision
    )
    try:
        runtime = _loaded(_folder(found))
    except (InputError, OSError) as error:
        raise ModelError(
            f'The model needs the encoder "{wanted.name}", which is not here. {advice}.'
        ) from error
    if runtime.checksum != wanted.checksum:
        raise ModelError(
            f'"{found.name}" is not the encoder that the model was trained with: that was '
            f'"{wanted.name}", with the checksum {wanted.checksum[:12]}. {advice}.'
        )
    return runtime


def _require_extra() -> None:
    if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
        raise ModelError('An encoder needs the extra "encoder": see docs/installing.md.')


def _loaded(folder: Path) -> Runtime:
    files = (folder / name for name in (*GRAPHS, TOKENIZER, POOLING))
    return _cached(folder, tuple(file.stat().st_mtime_ns for file in files if file.is_file()))


@lru_cache(4)
def _cached(folder: Path, modified: tuple[int, ...]) -> Runtime:
    return Runtime(folder)


def _folder(encoder: EncoderId) -> Path:
    """`hf_hub_download` would call the hub even for local files only."""
    from huggingface_hub import try_to_load_from_cache

    if not encoder.revision:
        return Path(encoder.name)
    file = try_to_load_from_cache(encoder.name, TOKENIZER, revision=encoder.revision)
    if not isinstance(file, str):
        raise FileNotFoundError(encoder.name)
    return Path(file).parent


def _download(name: str, revision: str) -> str:
    """Returns the revision. Without a network, one that is here already will do."""
    from huggingface_hub import errors, hf_hub_download

    try:
        folder = Path(hf_hub_download(name, TOKENIZER, revision=revision or None)).parent
        for names in (GRAPHS, [POOLING]):
            for file in names:
                try:
                    hf_hub_download(name, file, revision=folder.name)
                    break
                except errors.EntryNotFoundError:
                    continue
    except (OSError, ValueError, errors.HfHubHTTPError, errors.EntryNotFoundError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f'The encoder "{name}" is no folder, and the Hugging Face hub did not give it: {cause}'
        ) from error
    if not any((folder / file).is_file() for file in GRAPHS):
        raise InputError(
            f'"{name}" has no ONNX model. Name one that has, such as Xenova/all-MiniLM-L6-v2.'
        )
    return folder.name
