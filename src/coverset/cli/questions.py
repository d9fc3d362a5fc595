"""The quantities that a command's options ask for."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from operator import methodcaller
from typing import Any, NamedTuple

from coverset.cli import parsing
from coverset.cli.options import Options

Verb = Callable[[Any], Any]


class Question(NamedTuple):
    """A quantity or an interval of one fit, not yet computed."""

    answer: Callable[[], Any]
    at: str | None = None
    """The covariates, in a regression."""


def law_verbs(options: Options) -> list[Verb]:
    """What the options ask of a law of lifetimes, each as a function of the fit."""
    level, side = options.level, options.side
    ranks = map(parsing.rank, options.future or ())
    return [
        *(methodcaller("quantile", p) for p in options.quantile or ()),
        *(methodcaller("survival", t) for t in options.at or ()),
        *([methodcaller("mean")] if options.mean else []),
        *(methodcaller("future", of=of, order=order) for order, of in ranks),
        *(methodcaller("all_of", m, level, side) for m in options.all_of or ()),
        *(methodcaller("tolerance", share, level, side) for share in options.tolerance or ()),
    ]


def survivor_verbs(options: Options) -> list[Verb]:
    """The same for the units that are still running."""
    further = {"further": True} if options.further else {}
    verbs: list[Verb] = [methodcaller("next_failure", **further)] if options.next_failure else []
    verbs += [methodcaller("failures_by", t, **further) for t in options.failures_by or ()]
    return [partial(_from_now, verb) for verb in verbs] if further else verbs


def _from_now(verb: Verb, fit: Any) -> Any:
    quantity = verb(fit)
    name = quantity.name.replace(")", ", further=True)").replace("(, ", "(")
    return replace(quantity, name=name)


def asked(subject: Any, verbs: Iterable[Verb], at: str | None = None) -> list[Question]:
    return [Question(partial(verb, subject), at) for verb in verbs]


def with_headline(verbs: Iterable[Verb], fit: Any) -> list[Question]:
    """The fit's main quantities, and then those of the `verbs`."""
    return [*map(answered, fit.headline()), *asked(fit, verbs)]


def answered(answer: Any, at: str | None = None) -> Question:
    return Question(lambda: answer, at)
