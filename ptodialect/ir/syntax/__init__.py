"""Custom op syntax, from templates that look like what they print.

xDSL's assembly formats cannot spell much of ptoas's syntax (stripped types, two spellings of one attribute,
alternative forms, sorted dictionaries) and cannot tell when a form would lose something.
"""
