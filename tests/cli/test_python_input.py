import pytest

SOURCE = """# coding: {}
from ptodialect import ops

with ops.module(attrs={{"my.title": "卷积"}}) as module:
    pass
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_python_file_is_decoded_as_mlir_is(pto_opt, tmp_path, encoding):
    path = tmp_path / "kernel.py"
    path.write_bytes(SOURCE.format(encoding).replace("\n", "\r\n").encode(encoding))
    assert pto_opt(path)[:2] == (0, 'module attributes {my.title = "\\E5\\8D\\B7\\E7\\A7\\AF"} {\n}\n')
