import json
from contextlib import suppress
from itertools import product
from math import inf, isnan

import pytest
from click.testing import CliRunner

import coverset as cs
from coverset.cli import main

#: Format 1 as the first release wrote it. Every later release must open this text.
FORMAT_1 = """{
 "format": 1, "version": "0.1.0", "model": "Weibull fit", "description": "2 failed, 1 suspended",
 "data": {"failed": 2, "censored": 1, "design": "type1", "declared": true},
 "results": [
  {"quantity": "scale", "estimate": null, "low": null, "high": null,
   "pieces": [[null, 1], [2, null]],
   "level": 0.9, "side": "both", "guarantee": "conservative", "method": "m",
   "simulation_error": 0.002, "notes": ["Open."], "a later entry": 1}],
 "check": {"statistic": 0.3, "pvalue": 0.01, "poor_fit": true, "method": "t", "guarantee": "exact",
           "simulation_error": 0, "notes": []},
 "a later entry": {}
}"""


def test_format_1_opens(tmp_path):
    (tmp_path / "old.json").write_text(FORMAT_1)
    document = cs.load(tmp_path / "old.json")
    scale = document["scale"]
    assert (scale.pieces, scale.low, scale.notes) == (((-inf, 1), (2, inf)), -inf, ("Open.",))
    assert "fits these data badly" in repr(document)


def test_nothing_is_lost_on_the_way_back(tmp_path):
    path, fit = tmp_path / "a.json", cs.fit([3.1, 5.2, 9.4], "weibull")
    empty = cs.Interval(
        (), 0.5, cs.Guarantee.APPROXIMATE, "m", quantity="none", notes=("Ü",), mass=0.6
    )
    cs.save(fit, path, quantities=[fit.survival(20), empty], side="lower")
    document, far = cs.load(path), fit.survival(20).interval(side="lower")
    assert document["shape"].pieces == ((fit["shape"].interval(side="lower").low, inf),)
    assert (document["survival(20)"].pieces, document["survival(20)"].notes) == (
        far.pieces,
        far.notes,
    )
    assert isnan(document["none"].low)
    assert (document["none"].notes, document["none"].mass) == (("Ü",), 0.6)
    assert (document.data, document.check["pvalue"]) == (fit.facts(), fit.check().pvalue)
    cs.save(document, tmp_path / "b.json")
    assert (tmp_path / "b.json").read_text() == path.read_text()
    json.loads(path.read_text(), parse_constant=pytest.fail)


def test_a_batch_has_a_result_for_each_sample(tmp_path):
    fit = cs.fit([[1, 2, 4], [10, 30, 35]], "normal", axis=1)
    cs.save(fit, tmp_path / "a.json")
    means = [one for one in cs.load(tmp_path / "a.json").results if one.quantity == "mean"]
    assert [(one.group, one.estimate) for one in means] == [
        ({"index": "0"}, pytest.approx(7 / 3)),
        ({"index": "1"}, pytest.approx(25)),
    ]


@pytest.mark.parametrize(
    ("text", "cause"), [('{"format": 2}', "Upgrade"), ("[1]", "cannot be"), ("x,y", "cannot be")]
)
def test_other_files_are_refused(tmp_path, text, cause):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(cs.DataError, match=cause):
        cs.load(tmp_path / "a.json")


@pytest.mark.parametrize("name", ["save", "report"])
def test_a_data_file_is_not_overwritten(tmp_path, name):
    (tmp_path / "data.csv").write_text("1\n2\n")
    with pytest.raises(cs.DataError, match="data file"):
        getattr(cs, name)(cs.fit([1, 2], "normal"), tmp_path / "data.csv")
    assert (tmp_path / "data.csv").read_text() == "1\n2\n"


def places(value, path=()):
    """The path to each field inside `value`."""
    items = value.items() if isinstance(value, dict) else enumerate(value)
    for key, item in items:
        yield (*path, key)
        if isinstance(item, dict | list):
            yield from places(item, (*path, key))


def with_field(text, path, value):
    stored = inner = json.loads(text)
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = value
    return json.dumps(stored)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("results", 0, "level"), "x", r'results\[0\].level is "x", and must be a number'),
        (("results", 0, "level"), True, "must be a number"),
        (("results", 0, "notes"), "Open.", "must be a list"),
        (("results", 0, "pieces", 0), [1, 2, 3], "two ends"),
        (("check", "pvalue"), "0.01", "check.pvalue"),
        (("check",), {}, "check.method is missing"),
        (("format",), True, "format is true"),
    ],
)
def test_a_field_of_the_wrong_type_is_named(tmp_path, path, value, message):
    (tmp_path / "a.json").write_text(with_field(FORMAT_1, path, value))
    with pytest.raises(cs.DataError, match=message):
        cs.load(tmp_path / "a.json")


@pytest.mark.parametrize(
    "options",
    [
        "fit --by lot --test shape=1 --assess shape=1:inf --joint auto --compare",
        "coverage --reps 20 --jobs 1 --method wald",
    ],
)
def test_whatever_opens_can_be_shown_and_stored(tmp_path, options):
    data, path = tmp_path / "data.csv", tmp_path / "a.json"
    data.write_text("lot,hours\na,3.1\na,5.2\na,9.4\nb,2.3\nb,7.7\nb,8.1\n")
    command, *rest = options.split()
    done = CliRunner().invoke(main, [command, str(data), "--value", "hours", "--json", *rest])
    assert done.exit_code == 0, done.stderr
    path.write_text(done.stdout)
    assert cs.load(path).file["columns"]["value"] == "hours"
    first_of_each = (p for p in places(json.loads(done.stdout)) if not {*p} & {*range(1, 99)})
    for place, value in product(first_of_each, ["x", 0.5, None, [[]], {"x": []}]):
        path.write_text(with_field(done.stdout, place, value))
        with suppress(cs.DataError):
            document = cs.load(path)
            assert repr(document)
            cs.save(document, tmp_path / "b.json")
