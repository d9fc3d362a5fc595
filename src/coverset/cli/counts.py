"""What the two commands for counts share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from coverset.cli import inputs, parsing, questions
from coverset.cli.options import Options
from coverset.cli.output import Update, run
from coverset.errors import DataError
from coverset.files.reading import naming
from coverset.fits.groups import Group, alone, blaming
from coverset.present.analysis import Verb, asking
from coverset.present.comparison import compared
from coverset.present.contents import Entry
from coverset.present.document import Document

#: Up to this many counts are compared with the first, even with no ``--reference``.
_MOST_COMPARED = 12
_APART = "The counts were not compared. For that give --reference, and no prior."
_Cases = list[tuple[Group, dict[str, float]]]


def run_counts(
    options: Options,
    model: Callable[..., Any],
    names: Sequence[str],
    verbs: Sequence[Verb],
) -> None:
    """Fit `model` to each count. `names` are its arguments, which the options hold as text."""

    def work(options: Options, update: Update) -> Document:
        cases, file = (
            _from_file(options, names, model) if options.file else (_typed(options, names), None)
        )
        parts = []
        for position, (group, arguments) in enumerate(cases):
            with blaming(group):
                parts.append(alone(model(**arguments, method=options.method), position, group))
        analysis = questions.analysis_of(options, partial(asking, verbs))
        if analysis.points:
            raise DataError("This fit has one parameter: give --test one NAME=VALUE.")
        document = analysis.document(parts, None, file, update)
        few = 1 < len(parts) <= _MOST_COMPARED and analysis.prior is None
        if options.reference is None and not few:
            return replace(document, notes=document.notes + [_APART] * (len(parts) > 1))
        if analysis.prior is not None:
            raise DataError("Posteriors are not compared: leave out --reference or the prior.")
        return compared(document, analysis, parts, options.reference)

    run(options, work)


def _typed(options: Options, names: Sequence[str]) -> _Cases:
    if options.by:
        raise DataError("--by needs a table: give --file FILE.")
    lists = {}
    for name in names:
        texts = options[name].split(",")
        if any(len(text) == 3 and text.isdigit() for text in texts[1:]) and len(texts[0]) <= 3:
            raise DataError(
                f"{options[name]!r} could be one number or a list. Write a number without commas, "
                "or a list with a space after each comma, in quotes."
            )
        lists[name] = [
            parsing.figure(text, name.upper() if len(name) == 1 else f"--{name}") for text in texts
        ]
    size = max(map(len, lists.values()))
    if any(len(values) not in (1, size) for values in lists.values()):
        raise DataError("The lists differ in length: give one number for all, or one for each.")
    return [
        ({"row": str(i + 1)} if size > 1 else None, {k: v[i % len(v)] for k, v in lists.items()})
        for i in range(size)
    ]


def _from_file(
    options: Options, names: Sequence[str], model: Callable[..., Any]
) -> tuple[_Cases, Entry]:
    table, used, columns = inputs.table_from(options), {}, {}
    rows = np.arange(len(table.lines))
    with naming(options.file):
        for name in names:
            if parsing.is_figure(options[name]):
                columns[name] = np.full(len(rows), float(options[name]))
            else:
                used[name] = table.find(options[name], name)
                columns[name] = table.numbers(used[name])
    groups = [({"line": str(line)}, rows[i : i + 1]) for i, line in enumerate(table.lines)]
    if options.by:
        # A bad row must not vanish into its group's sum.
        model(**columns)
    cases: _Cases = [
        (group, {name: float(column[members].sum()) for name, column in columns.items()})
        for group, members in (inputs.groups_of(options, table, rows) if options.by else groups)
    ]
    return cases, inputs.file_entry(options, table, used)
