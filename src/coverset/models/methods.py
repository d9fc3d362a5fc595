"""The choice of an engine for a location-scale problem."""

from coverset.core.laws import Normal, SmallestExtreme
from coverset.engines.conditional.weibull import WeibullEngine
from coverset.engines.engine import Engine
from coverset.engines.problem import Problem

METHODS = ("auto", "wald", "likelihood")


def engine_for(problem: Problem, method: str) -> Engine:
    """The engine for ``method=``. ``"auto"`` gives the strongest guarantee there is.

    The rarer engines are imported when chosen, so that a command loads only what it runs.
    """
    if method != "auto":
        from coverset.engines.asymptotic import asymptotic_engine

        return asymptotic_engine(problem, method)
    law, parameters = problem.family.law, problem.p + (not problem.known_scale)
    if not problem.design.pivotal or min(problem.failures.tolist()) < parameters:
        from coverset.engines.unpivoted import unpivoted_engine

        return unpivoted_engine(problem, engine_for)
    if problem.p and problem.design.kind == "complete" and isinstance(law, Normal):
        from coverset.engines.conditional.normal import NormalEngine

        return NormalEngine.of(problem)
    if not problem.one_cell:
        from coverset.engines.conditional.regression import regression_engine

        return regression_engine(problem)
    if problem.p == 1 and isinstance(law, SmallestExtreme):
        return WeibullEngine(problem)
    from coverset.engines.conditional.general import general_engine

    return general_engine(problem)
