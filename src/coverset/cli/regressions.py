"""The work of ``coverset regress``: its file, its points and its questions."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from operator import methodcaller
from typing import Any

from coverset.cli import inputs, parsing, questions
from coverset.cli.options import Options
from coverset.cli.output import Update
from coverset.errors import DataError
from coverset.files.reading import Reading, naming
from coverset.files.table import Table
from coverset.files.words import COUNT, header_key
from coverset.fits.groups import Part, alone, blaming, with_families
from coverset.fits.regression import regress
from coverset.fits.regression.counts import COUNTS
from coverset.fits.regression.readings import covariates_of, response_name, roles_in
from coverset.models.registry import LOCATION_SCALE
from coverset.present.analysis import Answer, Verb, asking
from coverset.present.document import Document


def _reading(options: Options) -> Reading:
    table = inputs.table_from(options)
    with naming(options.file):
        # A dot in the formula does not stand for the groups.
        ignored = [table.find(name, "--ignore") for name in (*options.ignore, *options.by)]
    dated = bool(options.start or options.stop or options.as_of)
    roles, claimed = roles_in(table, options.file, options.formula, ignored, dated)
    if _is_counts(options):
        with naming(options.file):
            sizes = (one for one in (options.trials, options.exposure) if one)
            claimed += [
                table.find(one, "the counts") for one in sizes if not parsing.is_figure(one)
            ]
        # Counts have no status. A column that repeats its rows is still read, and so refused.
        others = [
            name
            for i, name in enumerate(table.names)
            if not (i in claimed or name in roles.values() or header_key(name) in COUNT)
        ]
        options = Options(options, complete=True, ignore=others)
    return replace(inputs.observations(Options(options, **roles), table, claimed), ignored=ignored)


def _is_counts(options: Options) -> bool:
    return str(options.dist).lower() in COUNTS


def _sizes(options: Options, table: Table) -> dict[str, Any]:
    """``--trials`` and ``--exposure``, each a number or the header of a column, and ``--link``."""
    found: dict[str, Any] = {"link": options.link}
    for key in ("trials", "exposure"):
        if text := options[key]:
            number = parsing.is_figure(text)
            found[key] = float(text) if number else table.names[table.find(text, f"--{key}")]
    return found


def _parts(options: Options, reading: Reading) -> Iterator[Part]:
    family = options.dist or "normal"
    settings = inputs.design_from(Options(options, dist=family)) | _sizes(options, reading.table)
    if options.dist is None:
        # It is for `regress` to say whether the normal is a safe default.
        settings["dist"] = None
    method = "auto" if options.method == "estimator" else options.method
    groups = inputs.groups_of(options, reading.table, reading.rows)
    for position, (group, rows) in enumerate(groups):
        fit = partial(regress, options.formula, reading.part(rows), **settings)
        with blaming(group, reading, rows):
            part = alone(fit(), position, group)
        refit = partial(fit, method=method)
        yield (
            part
            if _is_counts(options)
            else with_families(part, family.lower(), refit, LOCATION_SCALE)
        )


def _point(options: Options, reading: Reading, text: str, option: str) -> dict[str, Any]:
    """``kv=20,oil=A`` as covariates."""
    table, columns, point = reading.table, covariates_of(reading, options.formula), {}
    for name, value in parsing.pairs(text, option).items():
        name = name.strip("`")
        # The full header names the column too, whatever the formula calls it.
        name = next((n for n, i in columns.items() if table.names[i] == name), name)
        numeric = name in columns and table.is_numeric(columns[name])
        point[name] = parsing.figure(value, option) if numeric else value
    return point


def _answers(
    options: Options, reading: Reading, points: dict[str, Any], verbs: list[Verb], fit: Any
) -> Iterator[Answer]:
    yield from asking(questions.survivor_verbs(options), fit)
    for text, point in points.items():
        if any(name not in point for name, _ in options.solve):
            continue
        law = fit.at(point)
        yield from ((quantity, text) for quantity in law.headline())
        yield from asking(verbs, law, text)
    for name, wanted in options.solve:
        if fit.underlying is not fit:
            raise DataError("A posterior has no --solve: leave out that or the prior.")
        written, value = parsing.pair(wanted, "--solve")
        others = {
            text: {k: v for k, v in point.items() if k != name} for text, point in points.items()
        }
        for text, point in {t: p for t, p in others.items() if p}.items() or [("", {})]:
            found = fit.solve(
                name, parsing.question(written), parsing.figure(value, "--solve"), **point
            )
            yield found.named(f"{name} for {written} = {value}"), text or None
    for p in (options.quantile or [None]) if options.band else ():
        band = fit.band(list(points.values()), options.level, quantile=p)
        for index, text in enumerate(points):
            pieces = tuple((low[index], high[index]) for low, high in band.pieces)
            yield replace(band, pieces=pieces), text
    for verb, name in (("ratio", "ratio"), ("contrast", "difference")):
        for one, other in options[name]:
            both = (_point(options, reading, text, f"--{name}") for text in (one, other))
            yield replace(getattr(fit, verb)(*both), name=name), f"{one} against {other}"
    for text in options.contrast:
        quantity = fit.contrast(parsing.figures_by_name([text], "--contrast"))
        yield replace(quantity, name=f"contrast {text}"), None


def work(options: Options, update: Update) -> Document:
    """Fit each group, and answer at each point."""
    times = [parsing.figure(text, "--at") for text in options.at if "=" not in text]
    verbs, reading = questions.law_verbs(Options(options, at=times)), _reading(options)
    points = {text: _point(options, reading, text, "--at") for text in options.at if "=" in text}
    if (verbs or options.band) and not points:
        raise DataError("In a regression that depends on the covariates: give --at NAME=VALUE.")
    if _is_counts(options) and (options.band or options.next_failure or options.failures_by):
        raise DataError("A regression of counts has no --band, and no running units.")
    if _is_counts(options):
        verbs = [methodcaller("future", of) for _, of in map(parsing.rank, options.future)] + (
            questions.law_verbs(Options(options, at=times, future=(), mean=False))
        )
    if (options.prior or options.posterior or options.hpd) and _is_counts(options) and points:
        raise DataError("The posterior of counts has its coefficients only: leave out --at.")
    if options.band and (options.prior or options.posterior or options.hpd):
        raise DataError("A posterior has no simultaneous band: leave out --band or the prior.")
    analysis = questions.analysis_of(options, partial(_answers, options, reading, points, verbs))
    parts = list(_parts(options, reading))
    label, bare = response_name(reading, options.formula)
    drawing = {"label": label, "at": next(iter(points.values()), None)}
    document = analysis.document(parts, label if bare else None, reading.facts(), update, **drawing)
    lost = dict.fromkeys(name for part in parts for name in part.fit.inestimable)
    notes = [f"The design cannot tell apart {', '.join(map(repr, lost))}."] if lost else []
    model = document.model.replace(parts[0].fit.terms.formula, options.formula)
    return replace(document, model=model, notes=notes + document.notes)
