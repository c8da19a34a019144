import shutil
import subprocess
import sys
import zipfile

import pytest

from commands import ROOT

BUILD = "from setuptools.build_meta import build_wheel; build_wheel('dist')"


def test_a_wheel_holds_the_linked_packages_and_the_data(tmp_path):
    pytest.importorskip("setuptools", minversion="70.1")
    for folder in ("ptodialect", "verifiers", "printers", "fuzz"):
        shutil.copytree(
            ROOT / folder, tmp_path / folder, symlinks=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, tmp_path)
    files = [path.relative_to(tmp_path) for path in tmp_path.glob("*/**/*") if path.is_file()]
    wanted = {"ptodialect/" + file.as_posix().removeprefix("ptodialect/") for file in files}

    subprocess.run([sys.executable, "-c", BUILD], cwd=tmp_path, check=True, capture_output=True)

    [wheel] = (tmp_path / "dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert held == wanted
    assert {"ptodialect/py.typed", "ptodialect/verifiers/__init__.py"} <= held
