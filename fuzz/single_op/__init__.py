"""Legal uses of any op, found by solving the rules of its declaration."""
