"""The command as a process: start-up, pipes, interruption, progress and output files."""

import io
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from coverset.cli import console, main

COMMAND = [sys.executable, "-m", "coverset"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and links")


def imported(*arguments):
    code = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    command = [sys.executable, "-c", f"{code}; from coverset.cli import main; main()", *arguments]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())


def test_start_up_loads_only_what_is_needed(write):
    assert "numpy" not in imported("fit", "--help")
    loaded = imported("fit", str(write(x=[1.5, 2.5, 4])))
    assert "scipy.special" in loaded
    assert not loaded & {"pandas", "scipy.stats", "matplotlib", "jinja2", "rich"}


@pytest.mark.parametrize("command", main.commands)
def test_each_help_has_an_example(run, command):
    assert f"  coverset {command} " in run(f"{command} --help").stdout.partition("Example")[2]


@posix
def test_a_closed_pipe_ends_quietly(write):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*COMMAND, "fit", write(x=[1, 2, 4])], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert done.stderr == b""


@posix
def test_ctrl_c_ends_quietly():
    os.mkfifo("slow.csv")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    restore = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    # Opening the pipe returns once the command is waiting for its data.
    with (
        subprocess.Popen([*COMMAND, "fit", "slow.csv"], **pipes, **restore) as process,
        open("slow.csv", "w"),
    ):
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60) == (b"", b"")
    assert process.returncode == 130


class Screen(io.StringIO):
    def __init__(self, terminal):
        super().__init__()
        self.isatty, self.shown = (lambda: terminal), threading.Event()

    def write(self, text):
        if "50%" in text:
            self.shown.set()
        return super().write(text)


@pytest.mark.parametrize(("terminal", "patience"), [(True, 0), (True, 60), (False, 0)])
def test_progress_shows_on_a_terminal_after_a_wait(monkeypatch, capsys, terminal, patience):
    screen, expected = Screen(terminal), terminal and not patience
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(console, "PATIENCE", patience)
    monkeypatch.setenv("TERM", "xterm")
    with console.progress("Working") as update:
        update(1, 2)
        screen.shown.wait(60 if expected else 0.1)
    assert (screen.shown.is_set(), bool(screen.getvalue())) == (expected, expected)
    assert capsys.readouterr().out == ""


@posix
@pytest.mark.parametrize("option", ["--output", "--report"])
@pytest.mark.parametrize("target", ["data.csv", "soft.html", "hard.html"])
def test_the_input_is_never_written_over(write, run, option, target):
    data = write(x=[1, 2, 4])
    before = data.read_bytes()
    Path("soft.html").symlink_to(data)
    Path("hard.html").hardlink_to(data)
    done = run(f"fit data.csv {option} {target}")
    assert (done.exit_code, data.read_bytes()) == (2, before)
    assert "input file" in done.stderr


def test_a_failed_write_leaves_the_old_file_and_no_part(write, run, monkeypatch):
    write(x=[1, 2, 4])
    assert run("fit data.csv --json -o out.json").stdout == ""
    before = Path("out.json").read_text()

    def fill_the_disk(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    done = run("fit data.csv --level 0.5 --json -o out.json")
    assert (done.exit_code, Path("out.json").read_text()) == (2, before)
    assert "No space left" in done.stderr
    assert sorted(os.listdir()) == ["data.csv", "out.json"]
