"""Whole processes, from the start of Python to the last line of output."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Case


def python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)


def coverset(*arguments):
    return python("-m", "coverset", *arguments)


def read_csv(path):
    reader = python("-c", "import pandas, sys; pandas.read_csv(sys.argv[1])", path)
    return {"pandas.read_csv": reader}


def complete(path, rows, rng):
    hours = 1000 * rng.weibull(1.7, rows) + 1e-4
    path.write_text("hours\n" + "".join(f"{value:.4f}\n" for value in hours))
    return path


def dated(path, rows, rng):
    """Units installed over four years, of which about half have failed by the end of 2024."""
    start = np.datetime64("2020-06-01") + rng.integers(0, 1500, rows)
    stop = start + np.ceil(1000 * rng.weibull(1.7, rows)).astype(int)
    stop = np.where(stop <= np.datetime64("2024-12-31"), stop.astype(str), "")
    path.write_text("installed,failed\n" + "".join(map("{},{}\n".format, start.astype(str), stop)))
    return path


def grouped(path, groups, rng):
    """Tests of 20 units, each stopped at its 8th failure."""
    hours = np.sort(1000 * rng.weibull(1.7, (groups, 20)))
    rows = (
        f"lot{lot},{times[min(unit, 7)]:.4f},{int(unit < 8)}\n"
        for lot, times in enumerate(hours)
        for unit in range(20)
    )
    path.write_text("lot,hours,failed\n" + "".join(rows))
    return path


def cases():
    rng = np.random.default_rng(7)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        click = {"import click": python("-c", "import click")}
        yield Case("coverset --help", coverset("--help"), click, 1 / 2)

        one = coverset("fit", grouped(folder / "one.csv", 1, rng), "--by", "lot")
        surpyval = {"import surpyval": python("-c", "import surpyval")}
        yield Case("coverset fit, 8 failures of 20", one, surpyval, 1)

        many = coverset("fit", grouped(folder / "many.csv", 1000, rng), "--by", "lot")
        yield Case("coverset fit --by, 1,000 such groups", many, {"one group": one}, 1 / 3)

        large = complete(folder / "large.csv", 10**6, rng)
        million = coverset("fit", large)
        yield Case("coverset fit, a million rows", million, read_csv(large), 1 / 2)

        log = dated(folder / "dates.csv", 10**6, rng)
        ours = coverset("fit", log, "--as-of", "2024-12-31")
        yield Case("coverset fit, a million rows of dates", ours, read_csv(log), 1 / 2)

        huge = coverset("fit", complete(folder / "huge.csv", 10**7, rng))
        yield Case("coverset fit, ten million rows", huge, {"a million rows": million}, 1 / 10)
