"""The build, from a checkout whose links are intact, plain files as on Windows, or absent."""

import shutil
import subprocess
import sys
import sysconfig
import tarfile
import zipfile

import pytest

from commands import EXAMPLE, ROOT

LINKED = ("verifiers", "printers", "fuzz")
pytest.importorskip("setuptools", minversion="70.1")


def checkout(folder, links):
    ignore = shutil.ignore_patterns("__pycache__", *LINKED)
    for name in ("ptodialect", *LINKED):
        shutil.copytree(ROOT / name, folder / name, ignore=ignore)
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, folder)
    files = [path.relative_to(folder).as_posix() for path in folder.glob("*/**/*") if path.is_file()]
    for name in LINKED:
        if links == "intact":
            (folder / "ptodialect" / name).symlink_to(f"../{name}")
        elif links == "files":
            (folder / "ptodialect" / name).write_text(f"../{name}")
    return {"ptodialect/" + file.removeprefix("ptodialect/") for file in files}


def build(kind, folder):
    script = f"from setuptools import build_meta; print(build_meta.build_{kind}('dist'))"
    done = subprocess.run([sys.executable, "-c", script], cwd=folder, check=True, capture_output=True)
    return folder / "dist" / done.stdout.decode().split()[-1]


def explain_and_verify(setup):
    """Where the installed verifier is, once it has checked a kernel and found a code's page."""
    script = f"""import sys
{setup}
sys.path += {[sysconfig.get_path("purelib"), sysconfig.get_path("platlib")]!r}
from ptodialect.cli.opt.main import main
from ptodialect.verifiers import api
assert main(["--explain", "pipe-race"]) == main([{str(EXAMPLE)!r}, "--ignore", "pipe-race"]) == 0
racy = open({str(EXAMPLE)!r}).read().replace("pto.wait_flag", "// ")
assert api.verify(sys.modules["ptodialect"].parse(racy))
print(api.__file__)"""
    # Without `site`, no install that this Python already has can answer in its place.
    done = subprocess.run([sys.executable, "-IS", "-c", script], check=True, capture_output=True, text=True)
    return done.stdout.splitlines()[-1]


@pytest.mark.parametrize("links", ["intact", "files", "absent"])
def test_a_wheel_holds_every_package_and_the_data(tmp_path, links):
    wanted = checkout(folder := tmp_path / "checkout", links)
    if links == "absent":
        with tarfile.open(build("sdist", folder)) as archive:
            archive.extractall(tmp_path / "sdist", filter="data")
        [folder] = (tmp_path / "sdist").iterdir()
    with zipfile.ZipFile(wheel := build("wheel", folder)) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == wanted
    if links == "files":
        assert explain_and_verify(f"sys.path.insert(0, {str(wheel)!r})").startswith(str(wheel))


def test_an_editable_install_needs_no_links(tmp_path):
    checkout(folder := tmp_path / "checkout", "files")
    with zipfile.ZipFile(build("editable", folder)) as archive:
        archive.extractall(site := tmp_path / "site")
    setup = f"import site; site.addsitedir({str(site)!r})"
    assert explain_and_verify(setup) == str(folder / "verifiers" / "api.py")
