"""The process around a command: errors, exit status, interruption and progress."""

import io
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from coverset.errors import CoversetError, DataError

#: The key of the command as typed, in a click context's ``meta``.
TYPED = "coverset.typed"

#: Seconds of work before a progress bar appears.
PATIENCE = 1.0


class Commands(click.Group):
    """A group of commands that end with a message and a status, never with a traceback."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[TYPED] = ["coverset", *args]
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(130)
        except (CoversetError, MemoryError) as error:
            from coverset.cli.phrases import for_commands
            from coverset.present.wording import plain

            message = for_commands(str(error)) or "Out of memory."
            click.echo(f"Error: {plain(message)}", err=True)
            ctx.exit(2 if isinstance(error, DataError) else 1)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Show a bar on a terminal's standard error once the work has taken a second.

    It yields a function of the steps done and the steps in all. Until that is called, the bar
    only shows that work goes on.
    """
    if sys.stderr is None or not sys.stderr.isatty():
        yield lambda done, total: None
        return
    bars: list[Any] = []
    state: dict[str, Any] = {"total": None}

    def start() -> None:
        from rich.console import Console
        from rich.progress import Progress

        bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        bar.add_task(label, **state)
        bars.append(bar)
        bar.start()

    def update(done: int, total: int) -> None:
        state.update(completed=done, total=total)
        for bar in bars:
            bar.update(bar.task_ids[0], **state)

    timer = threading.Timer(PATIENCE, start)
    timer.start()
    try:
        yield update
    finally:
        timer.cancel()
        timer.join()
        for bar in bars:
            bar.stop()
