"""Exit statuses, and the error of a call that cannot be served."""

OK = 0
INVALID_INPUT = 1
BAD_CALL = 2
INTERNAL_ERROR = 70
INTERRUPTED = 130
CLOSED_PIPE = 141


class CommandError(Exception):
    """The call is wrong, or a file cannot be read or written. Further arguments are notes, a line each."""

    def __str__(self) -> str:
        return str(self.args[0])
