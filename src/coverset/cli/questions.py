"""What a command's options ask of each fit."""

from collections.abc import Callable, Iterable
from operator import methodcaller
from typing import Any

from coverset.cli import parsing
from coverset.cli.options import Options
from coverset.cli.phrases import for_commands
from coverset.errors import DataError
from coverset.present.analysis import Analysis, Answer, Verb
from coverset.present.evidence import Claim


def law_verbs(options: Options) -> list[Verb]:
    """What the options ask of a law of lifetimes, each as a function of the fit."""
    level, side = options.level, options.side
    ranks = map(parsing.rank, options.future)
    given = {} if options.given is None else {"given": options.given}
    if given and not (options.at or options.mean):
        raise DataError("--given goes with --at or --mean.")
    return [
        *(methodcaller("quantile", p) for p in options.quantile),
        *(methodcaller("survival", t, **given) for t in options.at),
        *([methodcaller("mean", **given)] if options.mean else []),
        *(methodcaller("hazard", t) for t in options.hazard),
        *(methodcaller("future", of=of, order=order) for order, of in ranks),
        *(methodcaller("all_of", m, level, side) for m in options.all_of),
        *(methodcaller("tolerance", share, level, side) for share in options.tolerance),
    ]


def survivor_verbs(options: Options) -> list[Verb]:
    """The same for the units that are still running."""
    verbs: list[Verb] = [methodcaller("next_failure", further=options.further)]
    return verbs * options.next_failure + failure_counts(options)


def failure_counts(options: Options) -> list[Verb]:
    """Those of ``--failures-by``."""
    return [methodcaller("failures_by", t, further=options.further) for t in options.failures_by]


def analysis_of(options: Options, questions: Callable[[Any], Iterable[Answer]]) -> Analysis:
    """The `questions`, with the levels, priors, tests and comparisons that the options give."""
    if options.hpd and options.side != "both":
        raise DataError("A highest-density set has two sides: leave out --hpd or --side.")
    claims, points = [], []
    for text in options.test:
        if len(parsing.pairs(text, "--test")) > 1:
            points.append((text, parsing.figures_by_name([text], "--test")))
        else:
            name, value = parsing.pair(text, "--test")
            claims.append(Claim("--test", name, parsing.figure(value, "--test")))
    for name, ranges in (parsing.pair(text, "--assess") for text in options.assess):
        claims.append(Claim("--assess", name, parsing.ranges(ranges, "--assess")))
    priors = parsing.priors_of(options.prior)
    return Analysis(
        questions,
        options.level,
        options.side,
        prior=priors if priors or options.posterior or options.hpd else None,
        hpd=options.hpd,
        claims=claims,
        points=points,
        joints=options.joint,
        compare=options.compare,
        notes=parsing.remarks_on(priors),
        reword=for_commands,
    )
