"""Run benchmarks, print each figure beside its target, and exit non-zero if one is missed."""

import argparse
import json
import pkgutil
import shutil
import sys
import time
import traceback
from importlib import import_module
from pathlib import Path

from benchmarks.harness import DATA, RESULTS, Figure

PARTS = [each.name for each in pkgutil.iter_modules([str(Path(__file__).parent / "parts")])]


def describe(figure: Figure) -> str:
    value = f"{figure.value:,.0f}" if abs(figure.value) >= 1000 else f"{figure.value:.4g}"
    bounds = ((">=", figure.at_least), ("<=", figure.at_most))
    target = " ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound is not None)
    verdict = "MISSED" if figure.is_missed else "met" * bool(target)
    return f"  {figure.name:78} {value:>10}  {target:10} {verdict}".rstrip()


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} [default: all]"
    )
    parser.add_argument("--keep-models", action="store_true", help="reuse the last run's models")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    if not DATA.is_dir():
        parser.error(f"{DATA} is not a folder of corpora; set MLES_DATA (see docs/benchmarks.md)")
    if not arguments.keep_models:
        shutil.rmtree(RESULTS / "models", ignore_errors=True)
    RESULTS.mkdir(exist_ok=True)
    missed = 0
    for part in arguments.parts or PARTS:
        print(part, flush=True)
        figures, start = {}, time.monotonic()
        try:
            for figure in import_module(f"benchmarks.parts.{part}").run():
                print(describe(figure), flush=True)
                figures[figure.name] = float(figure.value)
                missed += figure.is_missed
        except Exception:  # One part's failure should not cost the hour that the others take.
            traceback.print_exc()
            missed += 1
        (RESULTS / f"{part}.json").write_text(json.dumps(figures, indent=1))
        print(f"  ({time.monotonic() - start:.0f} s)", flush=True)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
