import json
import shlex

import numpy as np
import pytest
from click.testing import CliRunner

from coverset.cli import main


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run():
    """Run a command line in this process. Anything but an orderly exit is raised."""

    def invoke(line, stdin=None):
        return CliRunner().invoke(main, shlex.split(line), input=stdin, catch_exceptions=False)

    return invoke


@pytest.fixture
def stored(run):
    """The JSON of a command line."""

    def invoke(line, stdin=None):
        done = run(f"{line} --json", stdin)
        assert done.exit_code == 0, done.stderr
        return json.loads(done.stdout, parse_constant=pytest.fail)

    return invoke


@pytest.fixture
def ends(stored):
    """The ends of a command line's results, by quantity, with the covariates if there are any."""

    def invoke(line, stdin=None):
        return {
            " ".join(filter(None, [result["quantity"], result.get("at")])): (
                -np.inf if result["low"] is None else result["low"],
                np.inf if result["high"] is None else result["high"],
            )
            for result in stored(line, stdin)["results"]
        }

    return invoke


@pytest.fixture
def write(tmp_path):
    """Write columns as ``data.csv``."""

    def save(**columns):
        rows = [columns, *zip(*columns.values(), strict=True)]
        text = "".join(",".join(map(str, row)) + "\n" for row in rows)
        (tmp_path / "data.csv").write_text(text, "utf-8")
        return tmp_path / "data.csv"

    return save
