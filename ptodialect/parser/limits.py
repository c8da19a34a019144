"""What the reader refuses to read. Each limit is far above real use."""

MAX_BYTES = 64 << 20
MAX_REGION_DEPTH = 100
# Of types, attributes and locations within each other, aliases expanded.
MAX_ATTRIBUTE_DEPTH = 50
# In decimal, which is how an integer prints.
MAX_INTEGER_DIGITS = 1000
MAX_INTEGER = 10**MAX_INTEGER_DIGITS - 1
MAX_RANK = 256
# All uses of aliases may stand for this many characters, and so many times the file more. Otherwise a
# small file could print as a huge one.
MAX_ALIAS_EXPANSION = 4 << 20
MAX_ALIAS_FACTOR = 32
