"""What a sanitized run of a small kernel reports."""

from executor.snippets import kernel, ramp, zeros

import ptodialect as pto

COPY = "a:*f32 out:*f32"


def findings(*body, arch="a3", **options):
    options.setdefault("warn", lambda found: None)
    try:
        pto.run(kernel(COPY, *body, arch=arch), "k", [ramp(512), zeros(512)], sanitize=True, **options)
    except pto.Error as error:
        return error.diagnostics
    return ()


def codes(*body, **options):
    return [found.code for found in findings(*body, **options)]


def warnings(*body, **options):
    """The codes of the warnings of a run that has no error."""
    found = []
    assert not findings(*body, warn=found.append, **options)
    return [each.code for each in found]
