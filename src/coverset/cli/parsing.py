"""The values of options: numbers, NAME=VALUE pairs and laws. Nothing here is evaluated."""

import ast
import re
from collections.abc import Callable, Iterable
from math import inf, isnan
from operator import methodcaller
from typing import Any

from coverset.errors import DataError


def figure(text: str, option: str) -> float:
    """One number."""
    try:
        if not isnan(value := float(text)):
            return value
    except ValueError:
        pass
    raise DataError(f"{option} needs a number, with a decimal point, and has {text!r}.")


def is_figure(text: str) -> bool:
    try:
        return not isnan(float(text))
    except ValueError:
        return False


def pair(text: str, option: str) -> tuple[str, str]:
    """``NAME=VALUE``, split at the last equals sign."""
    name, _, value = map(str.strip, text.rpartition("="))
    if not (name and value):
        raise DataError(f"{option} takes NAME=VALUE, and has {text!r}.")
    return name, value


def pairs(text: str, option: str) -> dict[str, str]:
    """``A=1,B=2``. A name may hold commas and equals signs inside brackets."""
    parts = re.split(r",(?![^()\[\]]*[)\]])", text)
    return dict(pair(part, option) for part in parts)


def figures_by_name(texts: Iterable[str], option: str) -> dict[str, float]:
    """The ``NAME=NUMBER`` pairs of a repeated option."""
    return {k: figure(v, option) for text in texts for k, v in pairs(text, option).items()}


def ranges(text: str, option: str) -> list[tuple[float, float]]:
    """``A:B``, or several with commas between. A missing end is open."""
    parts = [part.split(":") for part in text.split(",")]
    if any(len(ends) != 2 for ends in parts):
        raise DataError(f"{option} has {text!r}: give LOW:HIGH, with inf for an open end.")
    return [(figure(low or "-inf", option), figure(high or "inf", option)) for low, high in parts]


def rank(text: str) -> tuple[int, int]:
    """``K/M`` or ``K of M``, as (order, of)."""
    found = re.fullmatch(r"\s*(\d{1,18})\s*(?:/|-?of-?)\s*(\d{1,18})\s*", text)
    if not found:
        raise DataError(f"--future is {text!r}: give K/M, such as 1/10 for the first of ten.")
    return int(found[1]), int(found[2])


def question(text: str) -> Callable[[Any], Any]:
    """``mean``, ``median``, ``future``, ``B10``, ``quantile(P)`` or ``survival(T)``, as a call."""
    key = {"median": "b50", "probability": "mean", "rate": "mean"}.get(text.lower(), text.lower())
    if key in ("mean", "future"):
        return methodcaller(key)
    if found := re.fullmatch(r"(quantile|survival|hazard)\((.+)\)", key):
        return methodcaller(found[1], figure(found[2], "--solve"))
    if key[:1] == "b" and is_figure(key[1:]):
        return methodcaller("quantile", float(key[1:]) / 100)
    raise DataError(
        f"--solve has {text!r}: give mean, median, future, B10, quantile(P) or survival(T)."
    )


def priors_of(texts: Iterable[str]) -> dict[str, Any]:
    """The laws of ``--prior NAME=LAW``, by name."""
    found = {}
    for text in texts:
        parts = re.fullmatch(r"\s*((?:[^=(]|\([^)]*\))+?)\s*=(.+)", text)
        if not parts:
            raise DataError(
                f"--prior takes NAME=LAW, as in 'shape=gamma(9, scale=0.25)': {text!r}."
            )
        found[parts[1]] = law(parts[2], "--prior")
    return found


def remarks_on(priors: dict[str, Any]) -> list[str]:
    """The range of each uniform prior, since SciPy's second argument is a width and not an end."""
    return [
        "The prior on {} runs from {:g} to {:g}: uniform takes a start and a width.".format(
            name, *prior.support()
        )
        for name, prior in priors.items()
        if getattr(getattr(prior, "dist", None), "name", "") == "uniform"
    ]


def law(text: str, option: str) -> Any:
    """A SciPy law from text such as ``gamma(9, scale=0.25)``, or a weighted sum of such laws.

    >>> float(law("norm(3, scale=1/2)", "--prior").std())
    0.5
    """
    from scipy import stats

    try:
        terms = _terms(ast.parse(text.strip(), mode="eval").body)
        frozen = [getattr(stats, name)(*args, **keywords) for _, name, args, keywords in terms]
        if any(isnan(one.support()[0]) for one in frozen):
            raise ValueError("a parameter is out of range")
        if len(terms) == 1 and terms[0][0] == 1:
            return frozen[0]
        return stats.Mixture(list(map(_new_style, frozen)), weights=[term[0] for term in terms])
    except (SyntaxError, ValueError, TypeError, ArithmeticError, RuntimeError) as error:
        reason = str(error).replace("_parse_args()", "it").rstrip(".")
        raise DataError(
            f"{option} cannot use {text!r}: {reason}. Give a SciPy law with numbers, such as "
            "'gamma(9, scale=0.25)'."
        ) from None


def _new_style(frozen: Any) -> Any:
    """A frozen law in the form that SciPy's mixtures take."""
    from scipy import stats

    from coverset.engines.hpd.scipy_laws import Distribution

    shapes, loc, scale = Distribution(frozen).settings
    names = (frozen.dist.shapes or "").replace(",", " ").split()
    standard = stats.make_distribution(frozen.dist)(**dict(zip(names, shapes, strict=True)))
    return standard * scale + loc


def _terms(node: ast.expr) -> list[tuple[float, str, list[float], dict[str, float]]]:
    from scipy import stats

    match node:
        case ast.BinOp(left, ast.Add(), right):
            return _terms(left) + _terms(right)
        case ast.BinOp(weight, ast.Mult(), ast.Call() as call):
            return [(_number(weight), *_terms(call)[0][1:])]
        case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("stats"), name), args, keywords):
            name = {"normal": "norm"}.get(name, name)
            if not isinstance(getattr(stats, name, None), stats.rv_continuous | stats.rv_discrete):
                raise ValueError(f"SciPy has no law called {name!r}")
            named = {str(keyword.arg): _number(keyword.value) for keyword in keywords}
            return [(1.0, name, list(map(_number, args)), named)]
    raise ValueError("it is not a law's name with its parameters in brackets")


def _number(node: ast.expr) -> float:
    match node:
        case ast.Constant(int(value) | float(value)):
            return value
        case ast.Name("inf"):
            return inf
        case ast.UnaryOp(ast.USub(), operand):
            return -_number(operand)
        case ast.BinOp(left, ast.Div(), right):
            return _number(left) / _number(right)
    raise ValueError("a parameter is not a plain number")
