"""The command as a process: start-up, pipes, interruption, progress and output files."""

import io
import os
import shlex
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


def shell(line):
    """Run a line in which `coverset` is the command under test."""
    script = f'coverset() {{ {shlex.join(COMMAND)} "$@"; }}; {line}'
    return subprocess.run(["sh", "-c", script], capture_output=True, text=True, timeout=120)


@posix
@pytest.mark.parametrize(
    "line",
    [
        "echo first > log; coverset binomial 3 10 -o /dev/stdout >> log; echo last >> log",
        "(echo first; coverset binomial 3 10 -o /dev/stdout; echo last) > log",
        "echo first > log; coverset binomial 3 10 -o /dev/fd/5 5>> log; echo last >> log",
        "ln -s /dev/stderr to; (echo first; coverset binomial 3 10 -o to; echo last) > log 2>&1",
    ],
)
def test_output_to_an_open_stream_is_appended(line):
    assert shell(line).returncode == 0
    first, title, *_, last = Path("log").read_text().splitlines()
    assert (first, title, last) == ("first", "Binomial fit", "last")


@posix
def test_a_link_to_a_file_is_kept_and_the_file_replaced(run):
    Path("real").write_text("old")
    Path("link").symlink_to("real")
    assert run("binomial 3 10 -o link").exit_code == 0
    assert Path("link").is_symlink()
    assert Path("real").read_text().startswith("Binomial fit")


@posix
@pytest.mark.parametrize("option", ["--output", "--report"])
@pytest.mark.parametrize("target", ["loop", "loop/inside", "x" * 300 + ".txt", "."])
def test_an_impossible_target_is_a_message(write, run, option, target):
    write(x=[1, 2, 4])
    Path("loop").symlink_to("loop")
    done = run(f"fit data.csv {option} {target}")
    assert (done.exit_code, Path("loop").is_symlink()) == (2, True)
    assert "cannot be written" in done.stderr


@posix
@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("coverset fit - -o out <&-", 2, "Error: Standard input is closed"),
        ("coverset binomial 3 10 >&-", 2, "Error: Standard output is closed"),
        ("coverset binomial 3 10 2>&-", 0, ""),
    ],
)
def test_a_closed_standard_stream(line, status, message):
    done = shell(line)
    assert (done.returncode, done.stderr.partition(": name")[0]) == (status, message)
