"""A document as text for a terminal."""

import textwrap
import unicodedata
from collections.abc import Callable

from coverset.present.contents import Contents
from coverset.present.tables import FIGURES, Grid, grids_of
from coverset.present.wording import (
    check_line,
    file_line,
    footnotes,
    meanings,
    methods,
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


def text_of(document: Contents, width: int = 100, strong: Callable[[str], str] = str) -> str:
    """What was read, the tables, the guarantees, the fit check and the notes.

    `strong` marks the headings and the warning.
    """

    room = max(width, 40) - 13
    wrapper = textwrap.TextWrapper(room, break_long_words=False, break_on_hyphens=False)

    def entry(name: str, *texts: str) -> list[str]:
        """Paragraphs under one name."""
        wrapped = (wrapper.wrap(plain(text)) for text in texts)
        rows = [("  " if i else "") + row for one in wrapped for i, row in enumerate(one)]
        return [f"{'' if i else name + ':':<11}{row}" for i, row in enumerate(rows)]

    lines = [strong(plain(document.model))]
    if document.file:
        lines += entry("Read", file_line(document.file), *document.file["notes"])
    lines += entry("Data", document.description)
    lines += map(strong, entry("Verdict", *document.verdict))
    for grid in grids_of(document):
        lines += ["", strong(grid.title), *_lines(grid)]
    lines.append("")
    lines += entry("Guarantee", *(f"{name}: {text}" for name, text in meanings(document).items()))
    lines += entry("Method", *methods(document))
    lines += entry("Fit check", check_line(document.check) if document.check else "")
    lines += entry("Notes", *footnotes(document))
    lines += map(strong, entry("Warning", warning_of(document)))
    return "\n".join(lines).rstrip()
