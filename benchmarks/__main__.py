"""`python -m benchmarks [NAME ...]` prints each ratio. The long studies run only when they are named."""

import sys
import warnings
from importlib import import_module

USUAL = ["tica", "kernel", "gmtm", "msm", "posterior", "tables", "features", "command", "startup"]
LONG = ["sweep", "calibration", "scale", "cluster"]


def main(names: list[str]) -> None:
    if unknown := set(names) - {*USUAL, *LONG}:
        sys.exit(f"There is no benchmark {unknown.pop()!r}. Choose from {', '.join(USUAL + LONG)}.")
    warnings.simplefilter("ignore")
    for name in names or USUAL:
        print(f"\n{name}", flush=True)
        for row in import_module(f"benchmarks.{name}").run():
            if not isinstance(row, str):
                case, ours, peer, target = row
                missed = "" if peer / ours >= target else "  MISSED"
                row = (
                    f"{case}: {ours:.3g} s against {peer:.3g} s, "
                    f"{peer / ours:.1f}× (target {target}×){missed}"
                )
            print(f"  {row}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
