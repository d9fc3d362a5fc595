"""A document as text for a terminal."""

import textwrap
import unicodedata
from collections.abc import Callable

from coverset.present.document import Document
from coverset.present.tables import FIGURES, Grid, grids_of
from coverset.present.wording import (
    MEANINGS,
    check_line,
    file_line,
    footnotes,
    plain,
    warning_of,
)


def _width(text: str) -> int:
    """The terminal cells that `text` takes up."""
    if text.isascii():
        return len(text)
    spacing = (char for char in text if not unicodedata.combining(char))
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in spacing)


def _lines(grid: Grid) -> list[str]:
    # Laid out here because rich's tables take seconds over thousands of groups.
    columns = []
    for name, *cells in zip(grid.header, *grid.rows, strict=True):
        texts = [plain(text) for text in (name, *cells)]
        widths = list(map(_width, texts))
        most = max(widths)
        padded = zip(texts, (" " * (most - width) for width in widths), strict=True)
        columns.append([pad + text if name in FIGURES else text + pad for text, pad in padded])
    return ["  " + "  ".join(row).rstrip() for row in zip(*columns, strict=True)]


def text_of(document: Document, width: int = 100, strong: Callable[[str], str] = str) -> str:
    """What was read, the tables, the guarantees, the fit check and the notes.

    `strong` marks the headings and the warning.
    """

    def entry(name: str, text: str) -> str:
        return textwrap.fill(
            plain(text),
            max(width, 40),
            initial_indent=f"{name + ':':<11}",
            subsequent_indent=" " * 11,
            break_long_words=False,
            break_on_hyphens=False,
        )

    lines = [strong(plain(document.model))]
    if document.file:
        lines.append(entry("Read", file_line(document.file)))
        lines += [entry("Note", note) for note in document.file["notes"]]
    if document.description:
        lines.append(entry("Data", document.description))
    for grid in grids_of(document):
        lines += ["", strong(grid.title), *_lines(grid)]
    lines.append("")
    shown = dict.fromkeys(result.guarantee for result in (*document.results, *document.compared))
    meanings = [f"{name} means that {MEANINGS[name]}" for name in shown if name in MEANINGS]
    if meanings:
        lines.append(
            entry("Guarantee", f"If the model and design are right, {'; '.join(meanings)}.")
        )
    methods = dict.fromkeys(result.method for result in document.results)
    lines += [entry("Method", method) for method in list(methods)[:8]]
    if error := max((result.simulation_error for result in document.results), default=0):
        lines.append(entry("Simulated", f"standard error in a miss rate up to {error:.2g}"))
    if document.check:
        lines.append(entry("Fit check", check_line(document.check)))
    lines += [entry("Note", note) for note in footnotes(document)]
    if warning := warning_of(document):
        lines.append(strong(entry("Warning", warning)))
    return "\n".join(lines).rstrip()
