import errno
import os
import stat

import pytest

from ptodialect.cli.outputs import write_files
from ptodialect.cli.status import CommandError


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old"
    path.write_bytes(b"old")
    return path


def test_mode_and_links_are_kept(old, tmp_path):
    old.chmod(0o640)
    link = tmp_path / "link"
    link.symlink_to("old")
    write_files({str(link): b"new"})
    assert (old.read_bytes(), stat.S_IMODE(old.stat().st_mode), link.is_symlink()) == (b"new", 0o640, True)
    assert sorted(os.listdir(tmp_path)) == ["link", "old"]


def test_a_new_file_has_the_usual_mode(old, tmp_path):
    new = tmp_path / ("n" * 255)
    write_files({str(new): b"new"})
    assert new.stat().st_mode == old.stat().st_mode


def test_a_full_disk_leaves_the_old_file(old, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(CommandError, match="No space left"):
        write_files({str(old): b"new"})
    assert (old.read_bytes(), os.listdir(tmp_path)) == (b"old", ["old"])


@pytest.mark.parametrize("other", ["absent/file", "absent/", ".", "old/file"])
def test_one_failure_writes_nothing(old, tmp_path, other):
    with pytest.raises(CommandError, match="cannot write"):
        write_files({str(old): b"new", f"{tmp_path}/{other}": b"new"})
    assert (old.read_bytes(), os.listdir(tmp_path)) == (b"old", ["old"])


def test_a_named_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_files({str(pipe): b"new"})
        assert (reader.read(), pipe.is_fifo()) == (b"new", True)


def test_an_open_descriptor_is_added_to(old):
    with old.open("ab") as file:
        write_files({f"/dev/fd/{file.fileno()}": b" new"})
    assert old.read_bytes() == b"old new"


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_standard_output(name, capsys):
    write_files({name: b"new"})
    assert capsys.readouterr().out == "new"
