from commands import ROOT
from ptodialect.cli.reference import pages


def test_the_manual_holds_the_current_reference():
    manual = ROOT / "docs"
    paths = [manual / "codes.md", *(manual / "ops").glob("*.md")]
    held = {path.relative_to(manual).as_posix(): path.read_text(encoding="utf-8") for path in paths}
    current = pages()
    assert [path for path in held | current if held.get(path) != current.get(path)] == [], (
        "run `make generated`"
    )


def test_explain_prints_the_manual_s_entry(pto_opt):
    status, entry, _ = pto_opt("--explain", "pto.tadd")
    assert status == 0
    assert "on A2/A3, dst's element type must be i16/si16/ui16, i32/si32/ui32, f16 or f32" in entry
    assert entry in (ROOT / "docs/ops/binary.md").read_text(encoding="utf-8")
