"""What the reader refuses to read. Each limit is far above real use."""

MAX_BYTES = 64 << 20
MAX_REGION_DEPTH = 100
# Of types, attributes and locations within each other, aliases expanded.
MAX_ATTRIBUTE_DEPTH = 50
MAX_INTEGER_DIGITS = 1000
MAX_SHAPE_LENGTH = 1000
# The characters that all uses of aliases stand for, so that a small file cannot print as a huge one.
MAX_ALIAS_EXPANSION = 256 << 20
