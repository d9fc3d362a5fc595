"""Everything public says what it takes and gives, and has an example. The examples are doctests."""

import inspect
import re
from typing import NoReturn

import pytest

import coverset as cs
from coverset.fits import counts, nonparametric, population, posteriors
from coverset.fits.batches import BatchFit
from coverset.fits.common_shape import CommonShapeFit
from coverset.fits.comparison import GroupFits
from coverset.fits.general import DefectiveFit, GeneralFit
from coverset.fits.modes import ModesFit
from coverset.fits.power_law import PowerLawFit
from coverset.fits.regression.counts import CountRegressionFit, CountsAt
from coverset.fits.regression.fit import RegressionFit
from coverset.fits.sample import SampleFit

#: What the public calls return, beside the classes that the package exports.
RETURNED = [
    *(SampleFit, RegressionFit, PowerLawFit, counts.BinomialFit, counts.PoissonFit),
    *(nonparametric.NonparametricFit, population.Population, GroupFits, ModesFit, CommonShapeFit),
    *(GeneralFit, DefectiveFit, BatchFit, CountRegressionFit, CountsAt),
    *(posteriors.SamplePosterior, posteriors.RegressionPosterior),
    *(posteriors.PowerLawPosterior, posteriors.CountPosterior),
]
PUBLIC = {name: getattr(cs, name) for name in cs.__all__} | {c.__name__: c for c in RETURNED}
CLASSES = {
    name: one
    for name, one in PUBLIC.items()
    if inspect.isclass(one) and not issubclass(one, Exception | str)
}


#: The engines' own hooks, which are no part of the interface.
INTERNAL = {"PosteriorQuantity.laws", "RandomSet.at", "RandomSet.supremum"}


def members(test):
    """Each member by name. An override with no docstring stands for the one that it inherits."""
    return {
        f"{owner}.{name}": (member, inherited(kind, name))
        for owner, kind in CLASSES.items()
        for name, member in inspect.getmembers(kind, test)
        if not name.startswith("_") and f"{owner}.{name}" not in INTERNAL
    }


def inherited(kind, name):
    texts = (vars(base)[name].__doc__ for base in kind.__mro__ if name in vars(base))
    return next(filter(None, texts), "")


def answers(function):
    """Whether it is the package's own, and does more than refuse."""
    return (
        inspect.isfunction(function)
        and function.__module__.startswith("coverset")
        and function.__annotations__.get("return") is not NoReturn
    )


def sections(text):
    parts = re.split(r"^(\w+)\n-+\n", inspect.cleandoc(text or ""), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


CALLS = {name: (one, one.__doc__) for name, one in PUBLIC.items() if answers(one)}
CALLS |= members(answers)


def test_the_walk_reaches_the_readers_and_the_verbs():
    assert {"read", "between", "Reading.part", "Sample.take", "Population.quantile"} <= set(CALLS)


@pytest.mark.parametrize("name", CALLS)
def test_a_call_has_its_sections(name):
    function, text = CALLS[name]
    found = sections(text)
    assert {"Returns", "Examples"} <= set(found)
    heads = re.findall(r"^\S.*", found.get("Parameters", ""), flags=re.MULTILINE)
    described = set(re.findall(r"\w+", " ".join(heads)))
    assert set(inspect.signature(function).parameters) - {"self"} <= described


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_has_an_example(name):
    assert "Examples" in sections(CLASSES[name].__doc__)


def test_every_property_has_a_line():
    found = members(lambda member: isinstance(member, property))
    assert [name for name, (_, text) in found.items() if not text] == []
