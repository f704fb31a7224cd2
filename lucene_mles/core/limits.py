"""Limits on input size. Each is raised by an environment variable, read at the time of use."""

import os
from typing import NamedTuple

from lucene_mles.errors import InputError, LimitError


class Limit(NamedTuple):
    variable: str
    default: int
    unit: str

    @property
    def value(self) -> int:
        setting = os.environ.get(self.variable)
        if setting is None:
            return self.default
        if not setting.isdecimal() or len(setting) > 18:
            raise InputError(f'{self.variable} must be a whole number, not "{setting[:40]}".')
        return int(setting)

    def check(self, size: int, where: str) -> None:
        if size > self.value:
            raise LimitError(
                f"{where}: over the limit of {self.value:,} {self.unit}. "
                f"Set {self.variable} to raise it."
            )


DOCUMENT = Limit("MLES_MAX_DOCUMENT", 20_000_000, "characters in one document")
LINE = Limit("MLES_MAX_LINE", 64_000_000, "bytes in one line")
CATEGORIES = Limit("MLES_MAX_CATEGORIES", 500_000, "categories")
DEPTH = Limit("MLES_MAX_DEPTH", 100, "levels in a hierarchy")
RULE_TERMS = Limit("MLES_MAX_RULE_TERMS", 20_000, "terms in one rule")
PROXIMITIES = Limit("MLES_MAX_PROXIMITIES", 300, "phrases with ~ in one rule")
KEY_PARTS = Limit("MLES_MAX_KEY_PARTS", 32, "dotted parts in one TOML key")
CONFIG_FILE = Limit("MLES_MAX_CONFIG_FILE", 2_000_000, "bytes in one configuration file")
RULES_FILE = Limit("MLES_MAX_RULES_FILE", 50_000_000, "bytes in one rules file")
SKOS_FILE = Limit("MLES_MAX_SKOS_FILE", 500_000_000, "bytes in one SKOS file")
