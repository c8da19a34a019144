"""What `--pto-level` asks of an op that is written without its scratch tile."""

from ptodialect.ir.rules.logic import advise, level, when
from ptodialect.ir.rules.terms import Rule
from ptodialect.ir.rules.vocabulary import tmp


def needs_scratch(*sizable: Rule) -> Rule:
    """At level 3 the op must be given `tmp`. Below it ptoas allocates one, if `sizable` holds."""
    given = advise("at level3 ptoas allocates nothing, so pass a scratch tile", tmp.present)
    sized = advise("ptoas cannot size a scratch tile here, so pass one", *sizable)
    return when(level == 3, given, otherwise=[when(tmp.absent, sized)] if sizable else ())
