from functools import partial

import pytest

from commands import run


@pytest.fixture
def pto_opt():
    """Calls pto-opt in this process: `status, out, err = pto_opt("--verify", path, stdin=text)`."""
    return partial(run, "pto-opt")


@pytest.fixture(autouse=True, scope="session")
def _ordinary_terminal():
    """No result may depend on the terminal that pytest was started from."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        for name in ("NO_COLOR", "FORCE_COLOR", "COLORTERM", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.setenv("COLUMNS", "100")
        yield
