import json
import os
import re

import pytest

import ptodialect as pto
from commands import EXAMPLE, ROOT
from ptodialect.diagnostics import error, hint, note, warning

GOOD = "func.func @f(%a: i32) -> i32 {\n  %b = arith.addi %a, %a : i32\n  return %b : i32\n}\n"
UNDEFINED = GOOD.replace("%a, %a", "%a, %typo")
WRONG_RETURN = "func.func @f(%a: i32) -> i64 {\n  return %a : i32\n}\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "good.mlir").write_text(GOOD)
    (tmp_path / "bad.mlir").write_text(UNDEFINED)
    return tmp_path


@pytest.fixture
def flag_additions(monkeypatch):
    """Replaces the rules across ops with one that flags each addition, to test what becomes of that."""

    def install(make):
        def verify(module, checks="all", **_):
            additions = [op for op in module.walk() if op.name == "arith.addi" and checks == "all"]
            return [
                make("sum", op, "a sum", note(op.parent_op(), "in here"), hint("subtract"))
                for op in additions
            ]

        monkeypatch.setattr(pto, "verify", verify)

    return install


def test_a_clean_file_is_silent(pto_opt):
    assert pto_opt("--verify", "--strict", EXAMPLE) == (0, "", "")


def test_a_file_and_standard_input_print_alike(pto_opt):
    printed = (0, pto.to_mlir(pto.parse(GOOD)), "")
    assert pto_opt("good.mlir") == pto_opt("-", stdin=GOOD) == pto_opt(stdin=GOOD) == printed


@pytest.mark.parametrize("flag", ["--emit=generic", "--mlir-print-op-generic"])
def test_generic_form(pto_opt, flag):
    assert '"arith.addi"(%a, %a)' in pto_opt("good.mlir", flag).out


def test_an_error_is_located_and_nothing_is_printed(pto_opt):
    status, out, err = pto_opt(stdin=WRONG_RETURN)
    assert (status, out) == (1, "")
    assert err.startswith("<stdin>:2:3: error: ")


def test_notes_follow_their_diagnostic(pto_opt, flag_additions):
    flag_additions(error)
    lines = pto_opt("--verify", "good.mlir").err.splitlines()
    assert [line.split(": ", 1)[1] for line in lines] == [
        "error: a sum [sum]",
        "note: in here",
        "help: subtract",
    ]
    assert [line.split(":")[1] for line in lines] == ["2", "1", "2"]


def test_json_has_six_fields_a_line(pto_opt):
    status, out, err = pto_opt("--verify", "bad.mlir", "absent.mlir", "--diagnostics-format", "json")
    first, second = map(json.loads, out.splitlines())
    assert (status, err) == (2, "")
    assert list(first) == ["severity", "code", "message", "file", "line", "column", "notes", "edits"]
    assert (first["file"], first["line"], second["code"]) == ("bad.mlir", 2, "unreadable")


def test_json_never_mixes_with_a_module(pto_opt, flag_additions):
    flag_additions(warning)
    status, out, err = pto_opt("good.mlir", "--diagnostics-format=json")
    assert (status, out, json.loads(err)["code"]) == (0, pto.to_mlir(pto.parse(GOOD)), "sum")


def test_strict_fails_on_a_warning(pto_opt, flag_additions):
    flag_additions(warning)
    assert pto_opt("--verify", "good.mlir").status == 0
    assert pto_opt("good.mlir", "--strict")[:2] == (1, "")


def test_a_rule_across_ops_stops_printing_unless_it_is_off(pto_opt, flag_additions):
    flag_additions(error)
    assert pto_opt("good.mlir")[:2] == (1, "")
    assert "arith.addi" in pto_opt("good.mlir", "--checks", "ops").out


def test_options_reach_the_verifier(pto_opt, monkeypatch):
    calls = []
    monkeypatch.setattr(
        pto, "verify", lambda module, checks, **options: calls.append((checks, options)) or []
    )
    monkeypatch.setattr("ptodialect.verifiers.catalog.codes", lambda: ["a", "b", "c"])
    flags = "--checks ops --ignore a,b --ignore c --pto-level level3 --blocks 4 --sync manual --cores 20,40"
    assert pto_opt("--verify", "good.mlir", *flags.split()).status == 0
    given = {"ignore": ("a", "b", "c"), "level": "level3", "blocks": 4, "sync": "manual", "cores": (20, 40)}
    assert calls == [("ops", given)]


def test_the_architecture_is_stamped(pto_opt):
    assert 'pto.target_arch = "a5"' in pto_opt("good.mlir", "--pto-arch", "A5").out


def test_a_python_file_keeps_its_lines_under_another_architecture(pto_opt, folder, monkeypatch):
    monkeypatch.setitem(vars(pto), "from_python", lambda text, filename: pto.parse(text, filename=filename))
    (folder / "k.py").write_text("\n" * 7 + WRONG_RETURN)
    assert pto_opt("k.py", "--pto-arch", "a5").err.startswith("k.py:9:3: error: ")


def test_numpy_source_is_highlighted_on_a_terminal_only(pto_opt):
    status, piped, _ = pto_opt(EXAMPLE, "--emit", "numpy")
    shown = pto_opt(EXAMPLE, "--emit", "numpy", terminal=True).out
    assert status == 0 and "def " in piped
    assert shown != piped and re.sub("\x1b.*?m", "", shown).rstrip() == piped.rstrip()


def test_folders_are_walked_in_order(pto_opt, folder):
    for name in ["k/z.pto", "k/a/b.mlir", "k/a/notes.txt", "k/.cache/c.mlir", "k/M.MLIR"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(WRONG_RETURN)
    (folder / "k/loop").symlink_to(folder / "k")
    os.mkfifo(folder / "k/pipe.mlir")
    status, _, err = pto_opt("--verify", "k", "./k/z.pto")
    files = [line.split(":")[0] for line in err.splitlines() if ": error: " in line]
    assert (status, files) == (1, ["k/M.MLIR", "k/a/b.mlir", "k/z.pto"])


def test_a_folder_without_kernels_is_no_success(pto_opt, folder):
    (folder / "empty").mkdir()
    status, _, err = pto_opt("--verify", "empty")
    assert status == 2 and "holds no .mlir or .pto file" in err


def test_one_bad_file_does_not_stop_the_others(pto_opt, folder):
    (folder / "noise.mlir").write_bytes(bytes(range(256)))
    status, _, err = pto_opt("absent.mlir", "--verify", "noise.mlir", "good.mlir", "bad.mlir")
    files = [line.split(":")[0] for line in err.splitlines() if ": error: " in line]
    assert (status, files) == (2, ["absent.mlir", "noise.mlir", "bad.mlir"])


def test_a_bug_is_status_70_and_does_not_stop_the_others(pto_opt, monkeypatch):
    monkeypatch.setattr(pto, "verify", lambda *_, **__: 1 / 0)
    status, _, err = pto_opt("--verify", "good.mlir", "bad.mlir")
    assert status == 70
    assert "pto-opt: good.mlir: internal error" in err and "bad.mlir:2:" in err


def test_endless_input_is_refused(pto_opt):
    status, _, err = pto_opt("--verify", "/dev/zero")
    assert status == 1 and err.startswith("/dev/zero:")


def test_a_name_may_begin_with_a_dash(pto_opt, folder):
    (folder / "-k.mlir").write_text(GOOD)
    assert pto_opt("--verify", "--", "-k.mlir") == (0, "", "")


def test_a_file_name_stays_text(pto_opt):
    name = os.fsdecode(b"\xff\x1b[2J\n.mlir")
    assert pto_opt("--verify", name).err.startswith(r"\xff\x1b[2J\n.mlir:0:0: error: ")
    assert json.loads(pto_opt(name, "--diagnostics-format=json").out)["file"] == "\\xff\x1b[2J\n.mlir"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("good.mlir bad.mlir", "add --verify"),
        (".", "add --verify"),
        ("--verify good.mlir -o out", "neither -o nor --emit"),
        ("good.mlir --blocks 0", "positive integer"),
        ("good.mlir --jobs ²", "positive integer"),
        ("good.mlir --cores 24", "CUBE,VECTOR"),
        ("good.mlir --pto-arch a4", "invalid choice"),
        ("good.mlir --stric", "unrecognized"),
        ("good.mlir -p canonicalise", "did you mean 'canonicalize'?"),
        ("good.mlir -p cse{", "cannot read the passes"),
        ("good.mlir -p cse{x=1}", "cannot set up the pass pto-cse"),
        ("good.mlir -p pto-verify{ignore=nothing}", "unknown diagnostic code 'nothing'"),
        ("good.mlir --ignore nothing", "unknown diagnostic code 'nothing'"),
        ("--explain pto.tadd good.mlir", "no file"),
    ],
)
def test_a_wrong_call_is_one_line(pto_opt, arguments, message):
    status, out, err = pto_opt(*arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert err.startswith("pto-opt: error: ") and message in err


def test_a_misspelt_code_draws_a_suggestion(pto_opt, monkeypatch):
    monkeypatch.setattr("ptodialect.verifiers.catalog.codes", lambda: ["pipe-race"])
    assert "did you mean 'pipe-race'?" in pto_opt("good.mlir", "--ignore", "piperace").err


def test_explain(pto_opt):
    assert pto_opt("--explain", "dominance").out.startswith("## dominance\n")
    status, _, err = pto_opt("--explain", "pto.tmatmull")
    assert status == 2 and "did you mean 'pto.tmatmul'?" in err


def test_version(pto_opt):
    assert pto_opt("--version") == (0, f"pto-opt {pto.__version__}\n", "")


def test_the_manual_names_every_option(pto_opt):
    manual = (EXAMPLE.parent.parent / "pto-opt.md").read_text()
    options = set(re.findall(r"--\w[\w-]*", pto_opt("--help").out))
    assert {option for option in options if option not in manual} == set()


def test_output_may_replace_the_input(pto_opt, folder):
    assert pto_opt("good.mlir", "--emit", "generic", "-o", "good.mlir") == (0, "", "")
    assert (folder / "good.mlir").read_text() == pto.to_mlir(pto.parse(GOOD), generic=True)


@pytest.mark.parametrize(
    "flags", [[], ["--split-input-file"], ["--split-input-file", "--verify-diagnostics"]]
)
def test_nothing_is_written_when_a_module_is_lost(pto_opt, folder, flags):
    text = GOOD + "// -----\n" + UNDEFINED.replace(": i32\n", ": i32 // expected-error {{typo}}\n", 1)
    (folder / "both.mlir").write_text(text)
    pto_opt("both.mlir", "-o", "both.mlir", *flags)
    assert (folder / "both.mlir").read_text() == text


def test_passes_run_in_order(pto_opt):
    twice = GOOD.replace(
        "  return %b", "  %c = arith.addi %a, %a : i32\n  %d = arith.muli %b, %c : i32\n  return %d"
    )
    status, out, _ = pto_opt("-p", "pto-verify, cse", "-p", "dce", stdin=twice)
    assert (status, out.count("arith.addi")) == (0, 1)
    assert "arith.muli %b, %b" in out


@pytest.fixture
def add_pass(monkeypatch):
    from xdsl.passes import ModulePass

    from ptodialect.transforms import PASSES

    def add(apply):
        made = type("Made", (ModulePass,), {"name": "made", "apply": lambda self, ctx, op: apply(op)})
        monkeypatch.setitem(PASSES, "made", lambda: made)

    return add


def test_no_pass_sees_a_module_with_errors(pto_opt, add_pass):
    seen = []
    add_pass(seen.append)
    assert (pto_opt("-p", "made", stdin=WRONG_RETURN).status, seen) == (1, [])


def test_a_pass_may_refuse(pto_opt, add_pass):
    def refuse(module):
        raise pto.Error([error("no", module.body.block.first_op, "cannot")])

    add_pass(refuse)
    assert pto_opt("good.mlir", "-p", "made") == (1, "", "good.mlir:1:1: error: cannot [no]\n")


def test_a_pass_that_breaks_the_module_is_named(pto_opt, add_pass):
    add_pass(lambda module: list(module.walk())[-1].detach())
    status, out, err = pto_opt("good.mlir", "-p", "made")
    assert (status, out) == (1, "") and "the pass made" in err


def test_a_foreign_pass_that_gives_up_is_no_bug_of_ours(pto_opt, monkeypatch):
    monkeypatch.setattr("xdsl.transforms.dead_code_elimination.DeadCodeElimination.apply", lambda *_: [][0])
    status, _, err = pto_opt("good.mlir", "-p", "dce")
    assert status == 1 and "the pass dce failed: list index" in err


def test_a_terminal_gets_an_excerpt_and_a_summary(pto_opt, monkeypatch):
    assert "\x1b[" in pto_opt("--verify", "bad.mlir", terminal=True).err
    monkeypatch.setenv("NO_COLOR", "1")
    err = pto_opt("--verify", "good.mlir", "bad.mlir", terminal=True).err
    assert "\x1b" not in err and "2 |   %b = arith.addi %a, %typo : i32\n" in err
    assert err.endswith("Checked 2 files: 1 error, 0 warnings\n")


def test_the_level_applies_to_what_the_passes_leave(pto_opt):
    unplaced = str(ROOT / "docs/examples/unplaced.mlir")
    assert pto_opt(unplaced, "--pto-level", "level3", "-p", "cse").status == 1
    assert pto_opt(unplaced, "--pto-level", "level3", "-p", "cse,pto-plan-memory").status == 0


def test_the_summary_says_what_was_not_checked(pto_opt, folder):
    flags = "pto.set_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID0>]\npto.wait_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID0>]"
    bodies = {"a": "pto.barrier <PIPE_V>", "b": f"{flags}\ncall @c() : () -> ()", "c": "pto.barrier <PIPE_V>"}
    (folder / "some").mkdir()
    text = "".join(f"func.func @{name}() {{\n{body}\nreturn\n}}\n" for name, body in bodies.items())
    (folder / "some/kernels.mlir").write_text(text)
    (folder / "some/kernel.py").write_text("from ptodialect import ops\n")
    (folder / "some/other.py").write_text("import sys\n")
    assert pto_opt("--verify", "--strict", "some", terminal=True) == (
        0,
        "",
        "1 function not checked for races: ptoas will insert the flags\n"
        "1 Python kernel not checked: a .py file has to be named\n"
        "Checked 1 file: no errors\n",
    )
    err = pto_opt("--verify", "--checks", "ops", "some", terminal=True).err
    assert err.startswith("3 functions not checked for races: --checks ops")


def test_many_files_get_a_progress_bar_on_a_terminal_only(pto_opt, folder):
    (folder / "many").mkdir()
    for number in range(25):
        (folder / f"many/{number}.mlir").write_text(GOOD)
    err = pto_opt("--verify", "many", terminal=True).err
    assert "25/25" in err and err.endswith("Checked 25 files: no errors\n")
    assert pto_opt("--verify", "many") == (0, "", "")


def test_mlirs_options_take_one_dash_too(pto_opt):
    flags = ["-split-input-file", "-verify-diagnostics", "-mlir-print-op-generic"]
    status, out, err = pto_opt("good.mlir", *flags)
    assert (status, out, err) == pto_opt("good.mlir", *(f"-{flag}" for flag in flags))
    assert status == 0 and '"func.func"' in out
