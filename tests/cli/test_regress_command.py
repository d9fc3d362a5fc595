import numpy as np
import pytest

KELVIN = np.repeat([393.15, 423.15, 453.15], 2)
# Each pair straddles the line of 0.485 eV, and 11604.518 is 1/k.
HOURS = np.exp(0.485 * 11604.518 / KELVIN - 7 + np.tile([-0.1, 0.1], 3))
LIFE_TEST = "regress data.csv 'hours ~ arrhenius(Temp)' --dist lognormal"


@pytest.mark.parametrize(
    ("header", "convert", "words"),
    [
        ("Temp (K)", lambda k: k, "kelvin"),
        ("temp [degF]", lambda k: 1.8 * k - 459.67, "Fahrenheit"),
        ("Temp (°F)", lambda k: 1.8 * k - 459.67, "Fahrenheit"),
        ("Temp (°C)", lambda k: k - 273.15, "Celsius"),
        ("Temp", lambda k: k - 273.15, "Celsius"),
    ],
)
def test_the_headers_unit_is_used_and_named(run, stored, write, header, convert, words):
    write(**{"hours": HOURS, header: convert(KELVIN)})
    for name in ("Temp", header):
        results = stored(f"{LIFE_TEST} --at '{name}={convert(373.15)}'")["results"]
        found = {result["quantity"]: result["estimate"] for result in results}
        assert found["arrhenius(Temp)"] == pytest.approx(0.485)
        assert found["quantile(0.5)"] == pytest.approx(np.exp(0.485 * 11604.518 / 373.15 - 7))
    assert run(LIFE_TEST).stdout.count(words) == 1


def test_a_point_in_the_wrong_unit_is_noted(run, write):
    write(**{"hours": HOURS, "Temp (K)": KELVIN})
    assert "far outside" in " ".join(run(f"{LIFE_TEST} --at Temp=55").stdout.split())
    assert "outside" not in run(f"{LIFE_TEST} --at Temp=373").stdout


@pytest.mark.parametrize(
    ("columns", "arguments", "words"),
    [
        ({}, "'y ~ arrhenius(x)'", "--dist weibull"),
        ({"status": "SFFFFF"}, "'y ~ x'", "--dist weibull"),
        ({"y": [0, 0, 1, 0, 1, 1]}, "'y ~ x' --dist logistic", "binomial"),
        ({}, "'y ~ I(x / x.max())' --at x=2", "whole column"),
        ({}, "'y ~ I(x[100])'", "cannot be evaluated"),
        ({"t (K)": KELVIN}, "'y ~ arrhenius(`t (C)`)' --dist weibull", "another unit"),
    ],
)
def test_mistakes_get_a_message(run, write, columns, arguments, words):
    write(**{"y": HOURS, "x": range(6)} | columns)
    done = run(f"regress data.csv {arguments}")
    assert done.exit_code
    assert words in " ".join(done.stderr.split())


def test_the_normal_family_is_the_default_and_may_be_named_for_a_life_test(stored, write):
    write(y=HOURS, x=range(6))
    for arguments in ("'y ~ x' --compare", "'y ~ arrhenius(x)' --dist normal"):
        assert stored(f"regress data.csv {arguments}")["model"].startswith("Normal")


def test_unequal_spreads_are_warned_of(stored, write):
    y = np.append([-9.1, -3.2, 0.4, 4.3, 8.6], np.linspace(-1, 1, 20))
    write(y=y, maker="a" * 5 + "b" * 20)
    check = stored("regress data.csv 'y ~ maker'")["check"]
    assert check["poor_fit"]
    assert "spread" in check["notes"][0]


def test_a_unit_under_the_header_is_used(stored, write):
    write(hours=["(h)", *HOURS], Temp=["(K)", *KELVIN])
    found = {result["quantity"]: result["estimate"] for result in stored(LIFE_TEST)["results"]}
    assert found["arrhenius(Temp)"] == pytest.approx(0.485)


def test_lives_piled_at_the_top_of_one_cell_are_asked_about(run, stored, write):
    hours = [412, 655, 871, 1093, 1370, 120, 187, 243, 243, 243]
    load, command = np.repeat([1, 2], 5), "regress data.csv 'hours ~ load' --dist lognormal"
    write(hours=hours, load=load)
    assert "243+" in run(command).stderr
    slope = np.log(hours[5:]).mean() - np.log(hours[:5]).mean()
    assert stored(f"{command} --complete")["results"][1]["estimate"] == pytest.approx(slope)
    write(hours=[*hours[:8], "243+", "243+"], load=load)
    assert "8 failed, 2 suspended" in run(command).stdout
