"""Every speed target in one run: ``python -m benchmarks [AREA ...] [--match TEXT]``."""

import argparse
import importlib
import os
import sys
import warnings

from benchmarks.harness import row

AREAS = ("one_sample", "random_sets", "regression", "credible", "field", "commands", "studies")

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("areas", nargs="*", default=AREAS, help=f"any of {', '.join(AREAS)}")
parser.add_argument("--match", default="", help="run only the cases whose name holds this text")
parser.add_argument("--seconds", type=float, default=2.0, help="time to spend on each case")
options = parser.parse_args()

os.environ.update(MPLBACKEND="Agg", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
warnings.simplefilter("ignore")  # The peers warn freely.
print("| Job | coverset | Against | Its time | Ratio | Target |\n|---|--:|---|--:|--:|---|")
all_met = True
for area in options.areas:
    for case in importlib.import_module(f"benchmarks.{area}").cases():
        if options.match in case.name:
            line, met = row(case, options.seconds)
            print(line, flush=True)
            all_met &= met
sys.exit(0 if all_met else 1)
