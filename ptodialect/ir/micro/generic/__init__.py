"""The scalar ops that newer versions of ptoas have in place of `arith`, and turn back into it."""
