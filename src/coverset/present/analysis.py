"""From fits and questions to a document: the one builder behind the commands and the calls."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, cycle, repeat
from typing import Any

import numpy as np

from coverset.core.arguments import Side
from coverset.core.fit import Fit
from coverset.core.interval import Interval
from coverset.core.joint import Joint
from coverset.core.quantity import Quantity
from coverset.errors import CoversetError, DataError, NotOfferedError
from coverset.fits.groups import Part, alone, blaming, group_name
from coverset.fits.modes import ModesFit
from coverset.fits.population import extrapolation
from coverset.present import evidence
from coverset.present.contents import Entry, Result, results_of
from coverset.present.document import Document
from coverset.present.subject import are_measurements, unit_of

#: A quantity or an interval, with the covariates at which a regression gave it.
Answer = tuple[Quantity | Interval, str | None]
Verb = Callable[[Any], Quantity | Interval]


def asking(verbs: Iterable[Verb], subject: Any, at: str | None = None) -> Iterator[Answer]:
    """The answers to some `verbs`, each computed when it is wanted."""
    return ((verb(subject), at) for verb in verbs)


@dataclass
class Analysis:
    """What is asked of every fit. It makes one `document`."""

    questions: Callable[[Any], Iterable[Answer]] = lambda fit: ()
    """From a fit, the answers beyond its headline. One that comes twice is shown once."""
    level: float = 0.95
    side: Side = "both"
    extra: Iterable[Any] = ()
    """Quantities and intervals that the user has made, which are shown with the first part."""
    prior: Mapping[str, Any] | None = None
    """If not None, the posterior answers. An empty mapping is the default prior."""
    hpd: bool = False
    claims: Sequence[evidence.Claim] = ()
    points: Sequence[tuple[str, Mapping[str, float]]] = ()
    """Points of the joint to test, each after the words in which it was given."""
    joints: Sequence[str] = ()
    compare: bool = False
    notes: list[str] = field(default_factory=list)
    reword: Callable[[str], str] = str
    """Puts a note in the reader's terms."""
    _found: dict[str, list[tuple[int, Any]]] = field(default_factory=lambda: defaultdict(list))

    def document(
        self,
        parts: Sequence[Part],
        name: str | None = None,
        file: Entry | None = None,
        progress: Callable[[int, int], None] = lambda done, total: None,
        **drawing: Any,
    ) -> Document:
        """Answer for every part, in the order of the groups. `name` is that of the values."""
        measurements = are_measurements(parts[0].fit, name)
        each = [one for part in parts for one in _by_mode(part)]
        total, done, titles = sum(len(part.members) for part in each), 0, []
        for part in each:
            with blaming(part.members[0].group if len(part.members) == 1 else None):
                titles.append(self._answer(part, measurements))
            done += len(part.members)
            if len(each) > 1:
                progress(done, total)
        found: dict[str, Any] = {
            key: [item for _, item in sorted(items, key=lambda pair: pair[0])]
            for key, items in self._found.items()
        }
        overall = _overall(found["groups"] if len(each) == len(parts) else list(map(_about, parts)))
        return Document(
            titles[0],
            **found | overall | ({"groups": found["groups"]} if len(each) > len(parts) else {}),
            notes=list(map(self.reword, dict.fromkeys(self.notes))),
            file=file,
            measurements=measurements,
            unit=unit_of(name),
            pictures=partial(self._pictures, parts, **{"label": name} | drawing),
        )

    def results(self, answer: Any, groups: Any = None, **labels: Any) -> list[Result]:
        """A result for each element of a quantity or an interval."""
        if not isinstance(answer, Quantity | Interval):
            raise DataError(f"Give a fit, quantities or intervals, not a {type(answer).__name__}.")
        found: Any = answer
        estimate = None
        if isinstance(answer, Quantity):
            estimate = answer.estimate
            found = found.hpd(self.level) if self.hpd else answer.interval(self.level, self.side)
        found = replace(found, notes=tuple(map(self.reword, found.notes)), call=answer.call)
        if groups and np.size(found.low) != len(groups):
            raise DataError(f"{found.quantity} is an array: ask for each element by itself.")
        return results_of(found, estimate, groups, **labels)

    def subject(self, fit: Fit) -> Any:
        """What answers for a `fit`: itself, or its posterior."""
        return fit if self.prior is None else fit.posterior(self.prior or None)

    def _joint(self, subject: Any, method: str) -> Joint:
        if self.prior is None:
            return subject.joint(method)
        if method != "auto":
            raise DataError(
                "A posterior has one joint region, of highest density: give --joint auto."
            )
        return subject.joint()

    def asked(self, subject: Fit) -> Iterator[tuple[Any, Answer]]:
        """Each answer, after a key that the same question has under any method or family."""
        for answer, at in chain(zip(subject.headline(), repeat(None)), self.questions(subject)):
            if isinstance(answer, Quantity):
                yield (answer.name, at), (answer, at)
            else:
                yield (answer.quantity, at, answer.level, answer.side), (answer, at)

    def _add(self, key: str, part: Part, items: Iterable[Any]) -> None:
        """Keep one item for each member of `part`, or any number for a part that is no group."""
        for member, item in zip(cycle(part.members), items):
            if member.group is not None and isinstance(item, dict):
                item = {"group": member.group} | item
            self._found[key].append((member.position, item))

    def _add_results(self, key: str, part: Part, answer: Any, **labels: Any) -> None:
        groups = [member.group for member in part.members if member.group]
        found = self.results(answer, groups or None, **labels)
        self._add(key, part, _with_own_notes(found, part.fit) if len(groups) > 1 else found)

    def _answer(self, part: Part, measurements: bool) -> str:
        subject = self.subject(part.fit)
        answers: dict[Any, Answer] = {}
        for key, (answer, at) in self.asked(subject):
            if key not in answers and not (part.brief and key[0] in subject.parameters):
                answers[key] = answer, at
                self._add_results("results", part, answer, at=at)
        for answer in self.extra:
            self._add_results("results", part, answer)
        self.extra = ()
        about = ({"description": one.description, "data": one.data} for one in cycle(part.members))
        checks = [None] if part.brief else self._checks(part, part.fit)
        self._add("groups", part, (next(about) | {"check": check} for check in checks))
        quantities = [(one, at) for one, at in answers.values() if isinstance(one, Quantity)]
        for claim in self.claims:
            for entries in evidence.weighed(
                claim, quantities, self.side, measurements, not part.brief
            ):
                self._add("evidence", part, entries)
        for method in self.joints or ["auto"] * bool(self.points):
            self._region(part, self._joint(subject, method))
        if self.compare:
            self._compare(part, set(answers))
        return subject.title

    def _checks(self, part: Part, fit: Fit) -> Sequence[Entry | None]:
        try:
            return self._reworded(evidence.checks_of(fit.check()))
        except CoversetError as error:
            if not isinstance(error, NotOfferedError):
                self.notes.append(f"The fit was not checked. {error}")
            return [None] * len(part.members)

    def _reworded(self, entries: list[Entry]) -> list[Entry]:
        return [one | {"notes": list(map(self.reword, one["notes"]))} for one in entries]

    def _region(self, part: Part, joint: Joint) -> None:
        for words, point in self.points:
            self._add("evidence", part, evidence.tested(joint, words, point))
        if len(joint.parameters) > 2:
            self.notes.append(
                f"The region of {', '.join(map(str, joint.parameters))} has no area or plot. Test "
                "a point in it with --test NAME=VALUE,NAME=VALUE,..."
            )
            return
        self._add("regions", part, self._reworded(evidence.regions_of(joint.region(self.level))))

    def _compare(self, part: Part, keys: set[Any]) -> None:
        """Put the same questions to other methods and families. One that fails is noted."""
        methods: dict[str, Callable[[], Fit]] = {
            name: partial(part.fit.using, name) for name in part.fit.alternatives
        }
        for name, refit in {**methods, **(part.families or {})}.items():
            try:
                fit, wanted = refit(), set(keys)
                if name not in methods:
                    checks, aic = self._checks(part, fit), evidence.aic_of(fit)
                    self._add(
                        "families", part, [{"family": name, "check": one} | aic for one in checks]
                    )
                    # A parameter means something else in each family, even under the same name.
                    wanted -= {(parameter, None) for parameter in fit.parameters}
                for key, (answer, at) in self.asked(fit) if fit is not part.fit else ():
                    if key in wanted:
                        wanted.remove(key)
                        self._add_results("compared", part, answer, at=at, alternative=name)
            except CoversetError as error:
                self.notes.append(f"The comparison with {name} is missing or cut short. {error}")

    def _pictures(self, parts: Sequence[Part], **drawing: Any) -> list[Any]:
        """Every picture of one fit, or the first picture of each of the first groups."""
        from coverset.present.pictures import MOST_GROUPS, pictures_of

        samples = [(one, part, i) for part in parts for i, one in enumerate(part.members)]
        found = []
        for member, part, index in sorted(samples, key=lambda s: s[0].position)[:MOST_GROUPS]:
            subject = self.subject(part.fit.at_sample(index) if part.members[1:] else part.fit)
            joints = [self._joint(subject, method) for method in self.joints]
            each = pictures_of(subject, self.level, self.side, joints=joints, **drawing)
            kept = each[:1] if len(samples) > 1 else each
            found += [one._replace(group=group_name(member.group)) for one in kept]
        return found


def _about(part: Part) -> Entry:
    """The description and the data of a part of one sample."""
    _, group, description, data = part.members[0]
    return {"description": description, "data": data} | ({"group": group} if group else {})


def _by_mode(part: Part) -> list[Part]:
    """A fit of failure modes as the whole unit, each mode, and the unit without each mode."""
    whole, (position, group, *_) = part.fit, part.members[0]
    if not isinstance(whole, ModesFit) or len(whole.modes) < 2:
        return [part]

    def named(mode: str, fit: Fit, brief: bool) -> Part:
        return alone(fit, position, {**(group or {}), "mode": mode})._replace(brief=brief)

    return [
        named("all modes", whole, True)._replace(families=part.families),
        *(named(str(label), fit, False) for label, fit in whole.modes.items()),
        *(named(f"without {label}", whole.without(label), True) for label in whole.modes),
    ]


def _with_own_notes(results: list[Result], batch: Any) -> list[Result]:
    """A batch has one note on extrapolation for all its samples. Give each its own."""
    call = results[0].call
    if not call or call.verb != "survival":
        return results
    t, found = np.array(call.value), []
    shared = extrapolation(batch.sample, t)
    for index, result in enumerate(results):
        others = tuple(note for note in result.notes if note not in shared)
        found.append(replace(result, notes=others + extrapolation(batch.sample.take(index), t)))
    return found


def _overall(groups: list[Entry]) -> Entry:
    """The fields of a document that speak of all the data, from the entry of each sample."""
    if "group" in groups[0]:
        description = f"{len(groups):,} group{'s' * (len(groups) > 1)}, each fitted by itself"
        return {"description": description, "data": _totals(groups)}
    if len(groups) == 1:
        return groups[0] | {"groups": []}
    # The samples of the user's own batch have no names.
    each = [{"group": {"index": str(i)}, "check": one["check"]} for i, one in enumerate(groups)]
    return groups[0] | {"check": None, "groups": each}


def _totals(groups: Sequence[Entry]) -> Entry:
    """The data of all groups: counts are summed, and a design that differs is ``mixed``."""
    totals: Entry = {}
    for key, first in groups[0]["data"].items():
        values = [group["data"][key] for group in groups]
        if isinstance(first, bool):
            totals[key] = all(values)
        elif isinstance(first, int):
            totals[key] = sum(values)
        elif isinstance(first, str):
            totals[key] = first if len(set(values)) == 1 else "mixed"
    return totals
