"""The configurations and rule sets that ship with the package, and files of the user's own."""

import os
from pathlib import Path

from lucene_mles.errors import InputError


def shipped_file(folder: str, name: str | os.PathLike[str]) -> Path:
    """The user's file if there is one, else `name`.toml from `index_config` or `rules`."""
    if Path(name).exists() and not Path(name).is_dir():
        return Path(name)
    package = Path(__file__).parents[1]
    in_wheel = package / "data" / folder
    home = in_wheel if in_wheel.is_dir() else package.parent / folder
    files = {file.stem: file for file in sorted(home.glob("*.toml"))}
    if str(name) not in files:
        raise InputError(f"{name}: no such file, and not one of the shipped {', '.join(files)}.")
    return files[str(name)]
