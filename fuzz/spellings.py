"""Strings and names that printers and parsers tend to get wrong."""

from hypothesis import strategies as st

PIECES = (
    *("a", " ", '"', "'", "\\", "\n", "\r", "\t", "\0", "\x7f", "\x1b[0m", "\\22", '"""', "\\N{", "0x00"),
    *("//", "// -----", "%x", "%0 = ", " loc(", "{", "}", "<", ">", "#-}", "@", "::", "{0}", "#", "\\u"),
    *("é", "矩阵", "\U0001f600", "\u202e", "\u2028", "\x85", "\ufeff", "ﬁ"),
    'pto.target_arch = "a5"',
)
# Few enough that they clash, and that a printer's way out of one clash leads into another.
_NAMES = """x x_1 x_1_2 x_2 x_ x__ x1 0 1 007 arg0 arg1 bb0 bb1 _ _0 _1 _v0 _v1 a.b a_b a-b a$b $ - -1 .
    c0_i64 in in_ None True lambda float sum ops module loop branch loc to step __name__ __debug__ f32 X"""
NAMES = _NAMES.split()
_KEYS = (
    "my.note",
    "my.b",
    "note",
    "my.$_1",
    "with space",
    "0",
    "loc",
    "attrs",
    "self",
    "true",
    "f32",
    "unit",
)


strings = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=4).map("".join)
paths = strings | strings.map(lambda text: text + "\udcff")
"""These may be in another encoding."""
words = st.sampled_from(_KEYS) | strings.filter(bool)
"""Keys of dictionaries and names of symbols."""
value_names = st.none() | st.sampled_from(NAMES)
