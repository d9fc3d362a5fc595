"""Formulas, through formulaic. A gap, an unseen level and a misspelt column are errors.

A formula is code, and only the formula is evaluated. Headers are keys to look up.
"""

import builtins
import re
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from formulaic import Formula, ModelSpec, SimpleFormula
from formulaic.errors import DataMismatchWarning, FormulaicError
from formulaic.transforms import TRANSFORMS
from formulaic.utils.stateful_transforms import stateful_eval
from formulaic.utils.variables import get_required_variables

from coverset.core import checks
from coverset.core.sample import Between, between
from coverset.errors import DataError
from coverset.models.regression.frames import checked_column, column, declared_levels, headers
from coverset.models.regression.terms import Terms
from coverset.numerics.arrays import Array

#: Boltzmann's constant in electronvolts a kelvin.
BOLTZMANN = 8.617333262e-5
_TO_KELVIN = {"C": (273.15, 1.0), "K": (0.0, 1.0), "F": (459.67, 5 / 9)}
_NOT_FINITE = "a term must be finite. Check for a log of 0 or less, or a division by 0."


def arrhenius(temperature: Any, unit: str = "C") -> Array:
    """``1 / (k * kelvin)``, whose coefficient is the activation energy in electronvolts.

    >>> round(float(arrhenius(25)), 3)
    38.922
    """
    zero, degree = _TO_KELVIN[checks.choice(unit, _TO_KELVIN, "unit")]
    given = checks.numbers(temperature, "temperature")
    checks.refuse(
        given <= -zero, given, "temperature", f"in °{unit} it is not above absolute zero."
    )
    return 1 / (BOLTZMANN * degree * (given + zero))


_FUNCTIONS = {"arrhenius": arrhenius, "between": between, "sqrt": np.sqrt}
_NAMES = TRANSFORMS | _FUNCTIONS
#: Functions that turn one column of numbers into another, and learn nothing from the data.
_PLAIN = {"I", "arrhenius", "exp", "log", "log10", "log2", "sqrt"}


@dataclass(frozen=True, eq=False)
class FormulaTerms(Terms):
    """The right side of a formula, with what it learnt from the data."""

    formula: str
    response: str
    names: tuple[str, ...]
    covariates: Mapping[str, Array]
    spec: Any
    """formulaic's specification, or where every term is a plain product, the terms alone."""
    first_point: Mapping[str, Array]
    first_row: Array
    """The design row of `first_point`, which is the first row of the data."""

    def take(self, index: Array) -> "FormulaTerms":
        return replace(self, covariates={name: v[index] for name, v in self.covariates.items()})

    def from_array(self, points: Any) -> tuple[Array, tuple[int, ...]]:
        example = ", ".join(f"{name}=..." for name in self.covariates)
        raise DataError(f"This fit has a formula, so name the covariates: at({example}).")

    def from_columns(self, columns: dict[Any, Array], size: int) -> Array:
        for name, values in columns.items():
            seen = self.covariates[name]
            if seen.dtype == object or name in getattr(self.spec, "factor_contrasts", ()):
                levels = pd.unique(seen).tolist()
                remedy = f"the data have no such level, only {', '.join(map(repr, levels))}."
                checks.refuse(~pd.Series(values).isin(levels).to_numpy(), values, name, remedy)
            else:
                values = checks.numbers(values, name)
            # The first row of the data goes along, to show that the terms mean what they did.
            columns[name] = np.concatenate([values, self.first_point[name]])
        matrix = _materialised(self.formula, self.spec, columns, size + 1)[0]
        if not np.allclose(matrix[-1], self.first_row, rtol=1e-9, atol=1e-12):
            raise DataError(
                f"A term of {self.formula!r} depends on the whole column, so it has no value at a "
                "new point. Use center(), scale() or poly(), or write the constant as a number."
            )
        return matrix[:-1]


def from_formula(formula: str, frame: Any, reserved: Collection[str]) -> tuple[Any, Array, Terms]:
    """The response, the design matrix and its terms. A ``.`` leaves out `reserved` columns."""
    available = [name for name in headers(frame) if isinstance(name, str) and name not in reserved]
    with _translated(formula):
        parsed = Formula.from_spec(
            formula, context={"__formulaic_variables_available__": available}
        )
    left, right = getattr(parsed, "lhs", None), getattr(parsed, "rhs", None)
    sides = isinstance(left, SimpleFormula) and isinstance(right, SimpleFormula)
    if not sides or len(left) != 1 or len(left[0].factors) != 1 or not len(right):  # type: ignore[arg-type, index]
        raise DataError(f"The formula {formula!r} must have the form 'response ~ terms'.")
    responses, covariates = (_columns(formula, side, frame) for side in (left, right))
    size = _common_length(responses | covariates)
    (factor,) = left[0].factors  # type: ignore[index]
    with _translated(formula):
        y = _evaluated(factor, responses)
    y = y if isinstance(y, Between) else checks.numbers(y, factor.expr)
    table = covariates | _factors(right, covariates, frame)
    spec = right if _is_plain(right, table) else ModelSpec(right, na_action="ignore")
    matrix, names, spec = _materialised(formula, spec, table, size)
    first = {name: values[:1] for name, values in covariates.items()}
    return y, matrix, FormulaTerms(formula, factor.expr, names, covariates, spec, first, matrix[0])


@contextmanager
def _translated(formula: str) -> Iterator[None]:
    """Turn what formulaic raises or warns of into a `DataError`."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("error", DataMismatchWarning)
        try:
            yield
        except DataMismatchWarning as warning:
            levels = re.search(r"\{.*\}", str(warning).replace("np.float64", ""), re.DOTALL)
            raise DataError(
                f"A factor of {formula!r} has no level {levels[0] if levels else 'like this'}: "
                "use the levels in the data."
            ) from None
        except DataError:
            raise
        except (
            FormulaicError,
            ArithmeticError,
            NameError,
            SyntaxError,
            TypeError,
            ValueError,
        ) as error:
            reason = str(error.__cause__ or error).splitlines()[0]
            raise DataError(f"The formula {formula!r} cannot be evaluated: {reason}") from error


def _evaluated(factor: Any, columns: Mapping[str, Array]) -> Any:
    if factor.eval_method.value == "lookup":
        return columns[factor.expr]
    if factor.expr == "1":
        return 1.0
    return stateful_eval(factor.expr, _NAMES | dict(columns), None, None, None)


def _columns(formula: str, side: Any, frame: Any) -> dict[str, Array]:
    """The checked columns that one side of a formula uses."""
    present, names, levels = headers(frame), [], set()
    for factor in (factor for term in side for factor in term.factors):
        if factor.eval_method.value == "lookup":
            names.append(factor.expr)
        elif factor.eval_method.value == "python":
            with _translated(formula):
                variables = sorted(get_required_variables(factor.expr, {"Q": _NAMES["Q"]}))
            for variable in variables:
                name = str(variable if variable in present else variable.root)
                called = "callable" in variable.roles and name == variable
                if not called and (
                    name in present or not (name in _NAMES or hasattr(builtins, name))
                ):
                    names.append(name)
                    if factor.expr.startswith("C("):
                        levels.add(name)
    columns = {name: checked_column(column(frame, name), name) for name in dict.fromkeys(names)}
    # Powers of whole numbers would overflow, but as levels they keep their plain names.
    whole = [name for name, v in columns.items() if v.dtype.kind in "iu" and name not in levels]
    return columns | {name: columns[name].astype(float) for name in whole}


def _common_length(columns: Mapping[str, Array]) -> int:
    shapes = {values.shape for values in columns.values()}
    if len(shapes) != 1 or len(shape := shapes.pop()) != 1:
        sizes = ", ".join(f"{name} has {values.size}" for name, values in columns.items())
        raise DataError(f"The lengths differ, or a column is not a plain list: {sizes}.")
    if not shape[0]:
        raise DataError("The frame is empty: give at least one row.")
    return shape[0]


def _factors(side: Any, columns: Mapping[str, Array], frame: Any) -> dict[str, Any]:
    """The columns with declared levels. Text among numbers is refused, not taken for a factor."""
    bare = {factor.expr for term in side for factor in term.factors}
    found = {}
    for name, values in columns.items():
        if (declared := declared_levels(frame[name])) is not None:
            given = np.asarray(frame[name])
            seen = set(pd.unique(given))
            found[name] = pd.Categorical(given, [level for level in declared if level in seen])
        elif values.dtype == object and name in bare:
            numeric = pd.notna(pd.to_numeric(values, errors="coerce"))
            if 2 * numeric.sum() >= len(values):
                remedy = (
                    f"it is text in a column of numbers. Mend it, or write C({name}) for a factor."
                )
                checks.refuse(numeric if numeric.all() else ~numeric, values, name, remedy)
    return found


def _is_plain(side: Any, columns: Mapping[str, Any]) -> bool:
    """Whether each term is a product of numbers. Building a frame for it would outlast the fit."""
    if any(values.dtype.kind != "f" for values in columns.values()):
        return False
    factors = [factor for term in side for factor in term.factors if factor.expr != "1"]
    code = [factor.expr for factor in factors if factor.eval_method.value != "lookup"]
    used = [get_required_variables(expression) for expression in code]
    return all(names and names <= {*_PLAIN, *columns} for names in used)


def _materialised(
    formula: str, spec: Any, columns: Mapping[str, Any], size: int
) -> tuple[Array, tuple[str, ...], Any]:
    """The design matrix, the names of its columns, and the specification with what it learnt."""
    with _translated(formula):
        if isinstance(spec, SimpleFormula):
            matrix = np.ones((size, len(spec)))
            for index, term in enumerate(spec):
                for factor in term.factors:
                    matrix[:, index] *= _evaluated(factor, columns)
            joined = (":".join(factor.expr for factor in term.factors) for term in spec)
            names = tuple("Intercept" if name == "1" else name for name in joined)
        else:
            table = pd.DataFrame(columns, index=pd.RangeIndex(size), copy=False)
            found = spec.get_model_matrix(table, context=_FUNCTIONS, output="numpy")
            matrix, spec = np.array(found, dtype=float), found.model_spec
            names = tuple(map(str, spec.column_names))
    if not np.isfinite(matrix).all():
        for name, values in zip(names, matrix.T, strict=True):
            checks.refuse(~np.isfinite(values), values, name, _NOT_FINITE)
    return matrix, names, spec
