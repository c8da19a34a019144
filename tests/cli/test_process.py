"""What shows only in a real process: signals, pipes, encodings, imports and workers."""

import os
import signal
import subprocess
import sys

import pytest

from commands import EXAMPLE, environment

MAIN = "from ptodialect.cli.opt.main import main; main()"


def start(*arguments, before="", flags=(), env=(), **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    command = [sys.executable, *flags, "-c", before + MAIN, *map(str, arguments)]
    return subprocess.Popen(command, env={**environment(), **dict(env)}, **streams)


def finish(process):
    out, err = process.communicate(timeout=120)
    return process.returncode, out, err


def test_a_piped_run_imports_nothing_heavy():
    status, _, err = finish(start("--verify", EXAMPLE, "absent.mlir", flags=["-X", "importtime"]))
    imported = {line.split("|")[-1].strip() for line in err.decode().splitlines()}
    assert status == 2 and "xdsl.parser" in imported
    assert imported.isdisjoint({"rich", "numpy", "hypothesis", "multiprocessing"})


def test_a_closed_pipe_ends_quietly():
    read_end, write_end = os.pipe()
    os.close(read_end)
    process = start(EXAMPLE, stdout=write_end)
    os.close(write_end)
    assert finish(process) == (141, None, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_output_that_is_lost_is_an_error():
    with open("/dev/full", "wb") as full:
        status, _, err = finish(start(EXAMPLE, stdout=full))
    assert (status, err) == (2, b"pto-opt: error: cannot write to standard output: No space left on device\n")


def test_ctrl_c_ends_quietly(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    process = start(pipe, before="import signal; signal.signal(2, signal.default_int_handler); ")
    with pipe.open("w"):  # Opens once the command is reading.
        process.send_signal(signal.SIGINT)
    assert finish(process) == (130, b"", b"")


def test_an_ascii_locale_is_safe(tmp_path):
    ascii_only = {"PYTHONIOENCODING": "ascii:strict"}
    status, _, err = finish(start(tmp_path / "核.mlir", env=ascii_only))
    assert status == 2 and rb"\u6838.mlir:0:0: error: " in err


def test_a_bug_shows_no_traceback():
    before = "import ptodialect; ptodialect.parse = None; "
    status, _, err = finish(start(EXAMPLE, before=before, env={"PTO_TRACEBACK": ""}))
    assert status == 70 and b"internal error: TypeError" in err and b"Traceback" not in err


@pytest.fixture
def many(tmp_path):
    padding = "// " + "." * 50_000 + "\n"
    for number in range(30):
        result = "i64" if number % 3 else "i32"
        text = f"func.func @f(%a: i32) -> {result} {{\n  return %a : i32\n}}\n"
        (tmp_path / f"{number:02}.mlir").write_text("\n" * number + text + padding)
    return tmp_path


def test_jobs_change_neither_the_output_nor_its_order(many, pto_opt):
    status, _, err = finish(start("--verify", many, "--jobs", "3"))
    assert (status, "", err.decode()) == pto_opt("--verify", many, "--jobs", "1")
    assert err.count(b": error: ") == 20


@pytest.mark.skipif(sys.platform != "linux", reason="the fault is planted before a fork")
def test_a_killed_worker_is_reported(many):
    before = "import os, ptodialect.cli.opt.workers as w; w.process_file = lambda *_: os._exit(9); "
    status, _, err = finish(start("--verify", many, "--jobs", "2", before=before))
    assert status == 2 and err.startswith(b"pto-opt: error: a worker process was killed")


def test_a_finished_module_is_freed_before_the_next_file_is_read(many):
    (many / "10.mlir").write_text("func.func @f() {\n  %x = unfinished")
    before = (
        "import gc, ptodialect as pto; from xdsl.ir import Region; parse = pto.parse; "
        "alive = lambda: sum(isinstance(thing, Region) for thing in gc.get_objects()); "
        "pto.parse = lambda *text, **how: print(alive(), flush=True) or parse(*text, **how); "
    )
    status, out, _ = finish(start("--verify", many, "--jobs", "1", before=before))
    assert (status, out.split()) == (1, [b"0"] * 30)


@pytest.mark.parametrize("command", ["opt", "run", "fuzz"])
def test_ctrl_c_during_start_up_ends_quietly(command):
    script = f"""import os, sys
class Interrupting:
    def find_spec(self, name, *_):
        if name == "ptodialect.diagnostics":
            os.kill(os.getpid(), 2)
import signal; signal.signal(2, signal.default_int_handler)
sys.meta_path.insert(0, Interrupting())
from ptodialect.cli.scripts import {command}; {command}()"""
    done = subprocess.run([sys.executable, "-c", script], env=environment(), capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (130, b"")


def test_a_kernel_on_one_core_loads_no_rules_for_several(tmp_path):
    (path := tmp_path / "k.mlir").write_text("func.func @f() {\n  pto.barrier <PIPE_ALL>\n  return\n}")
    script = f"""import sys
from ptodialect.cli.opt.main import main
assert main(["--verify", {str(path)!r}]) == 0
print(*sys.modules)"""
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "checks.sync.in_core" in loaded and "checks.sync.cross_core" not in loaded
