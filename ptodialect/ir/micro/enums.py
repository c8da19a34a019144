"""The enums below the tile level."""

from enum import auto

from ptodialect.ir.cases import Case


class Granularity(Case):
    """The width of the lanes that a mask governs."""

    B8 = auto()
    B16 = auto()
    B32 = auto()


class Signedness(Case, attr="signedness"):
    """How an op reads a signless integer."""

    SIGNED = auto()
    UNSIGNED = auto()


class L1Cache(Case, attr="l1cache"):
    """Whether a thread's access goes through the L1 cache."""

    UNCACHE = auto()
    CACHE = auto()


class LoadL2Cache(Case, attr="ld_l2cache"):
    """The L2 cache policy of a thread's load."""

    NMFV = auto()
    NMLV = auto()
    NMPRS = auto()
    NMPREF = auto()
    NAKEEP = auto()
    NACLEAN = auto()
    NADROP = auto()
    IDSFV = auto()
    IDSLV = auto()
    IDSPRS = auto()
    IDSPREF = auto()
    EXFV = auto()
    EXLV = auto()
    EXPRS = auto()
    EXPREF = auto()


class StoreL2Cache(Case, attr="st_l2cache"):
    """The L2 cache policy of a thread's store or atomic."""

    NMFV = auto()
    NMLV = auto()
    NMPRS = auto()
    NMRED = auto()
    NACI = auto()
    NAPW = auto()
    NAPI = auto()
    NARED = auto()
    WBHFV = auto()
    WBHLV = auto()
    WBHPRS = auto()
    WBHRED = auto()
    WTSFV = auto()
    WTSLV = auto()
    WTSPRS = auto()
    WTSRED = auto()


class Rounding(Case, attr="rounding"):
    """How a scalar conversion rounds."""

    NEAREST_EVEN = "r"
    NEAREST_AWAY = "a"
    FLOOR = "f"
    CEIL = "c"
    TOWARD_ZERO = "z"
    ODD = "o"
    HYBRID = "h"


class Saturation(Case, attr="saturation"):
    """Whether a scalar conversion clamps what does not fit."""

    NOSAT = auto()
    SAT = auto()


class MemBarKind(Case, attr="membar"):
    """The accesses that a barrier orders, the earlier kind first. A `V` marks the vector unit's."""

    VV_ALL = "VV_ALL"
    VST_VLD = "VST_VLD"
    VLD_VST = "VLD_VST"
    VST_VST = "VST_VST"
    VS_ALL = "VS_ALL"
    VST_LD = "VST_LD"
    VLD_ST = "VLD_ST"
    VST_ST = "VST_ST"
    SV_ALL = "SV_ALL"
    ST_VLD = "ST_VLD"
    LD_VST = "LD_VST"
    ST_VST = "ST_VST"
    SS_ALL = "SS_ALL"
    ST_LD = "ST_LD"
    LD_ST = "LD_ST"
    ST_ST = "ST_ST"


class DsbMemory(Case, attr="dsb_mem"):
    """The accesses that a data barrier waits for."""

    ALL = "ALL"
    DDR = "DDR"
    UB = "UB"
    SEQ = "SEQ"


class DcciExtent(Case, attr="dcci_cache_line"):
    """How much of the data cache is cleaned."""

    SINGLE_CACHE_LINE = "SINGLE_CACHE_LINE"
    ENTIRE_DATA_CACHE = "ENTIRE_DATA_CACHE"


class DcciTarget(Case, attr="dcci_dst"):
    """Which cache lines are cleaned."""

    ALL = "CACHELINE_ALL"
    UB = "CACHELINE_UB"
    OUT = "CACHELINE_OUT"
    ATOMIC = "CACHELINE_ATOMIC"


class MadUnitFlag(Case, attr="mad_unit_flag_mode", spaced=True):
    """How a product uses the flags that pace the accumulator's reader."""

    CHECK_ONLY = auto()
    CHECK_AND_SET = auto()


class Tf32Mode(Case, attr="tf32_mode", spaced=True):
    """How `f32` inputs of a product are rounded to `tf32`."""

    ROUND_EVEN = auto()
    ROUND_AWAY = auto()


class MadSaturation(Case, attr="mad_sat_mode", spaced=True):
    """Whether a product clamps infinities and NaNs."""

    SAT = auto()
    NOSAT = auto()


class DrainUnitFlag(Case, attr="unit_flag_ctrl", spaced=True):
    """How a read of the accumulator uses the flags that a product sets."""

    OFF = auto()
    CHECK_ONLY = auto()
    CHECK_AND_CLEAR = auto()


class DrainQuant(Case, attr="quant_pre_mode", spaced=True):
    """The conversion as data leaves the accumulator. A `_vec` mode takes one scale a column."""

    NO_CONVERT = auto()
    F32_F16 = auto()
    QF322HIF8_PRE_VEC = auto()
    QF322HIF8_PRE_SCALAR = auto()
    QF322HIF8_PRE_HYBRID_VEC = auto()
    QF322HIF8_PRE_HYBRID_SCALAR = auto()
    DEQS32_INT_VEC = auto()
    DEQS32_INT_SCALAR = auto()
    REQ8_VEC = auto()
    REQ8_SCALAR = auto()
    DEQF16_VEC = auto()
    DEQF16_SCALAR = auto()
    QF322FP8_PRE_VEC = auto()
    QF322FP8_PRE_SCALAR = auto()
    QF322F32_PRE_VEC = auto()
    QF322F32_PRE_SCALAR = auto()
    F32_BF16 = auto()
    QF162B8_PRE_VEC = auto()
    QF162B8_PRE_SCALAR = auto()
    QF162S4_PRE_VEC = auto()
    QF162S4_PRE_SCALAR = auto()
    REQ4_VEC = auto()
    REQ4_SCALAR = auto()
    QF322B8_PRE_VEC = auto()
    QF322B8_PRE_SCALAR = auto()
    QF322S4_PRE_VEC = auto()
    QF322S4_PRE_SCALAR = auto()
    DEQS16_VEC = auto()
    DEQS16_SCALAR = auto()
    QF162S16_PRE_VEC = auto()
    QF162S16_PRE_SCALAR = auto()
    QF322F16_PRE_VEC = auto()
    QF322F16_PRE_SCALAR = auto()
    QF322BF16_PRE_VEC = auto()
    QF322BF16_PRE_SCALAR = auto()
    QS322BF16_PRE_VEC = auto()
    QS322BF16_PRE_SCALAR = auto()


class DrainAtomicType(Case, attr="acc_store_atomic_type", spaced=True):
    """The element type of an atomic store from the accumulator."""

    F32 = auto()
    F16 = auto()
    S16 = auto()
    S32 = auto()
    S8 = auto()
    BF16 = auto()


class DrainAtomicOp(Case, attr="acc_store_atomic_op", spaced=True):
    """How an atomic store from the accumulator combines with what is there."""

    ADD = auto()
    MAX = auto()
    MIN = auto()


class DrainLayout(Case, attr="acc_store_mode", spaced=True):
    """The change of layout as data leaves the accumulator."""

    NZ2ND = auto()
    NZ2DN = auto()
    NZ2NZ = auto()


class DrainSplit(Case, attr="acc_store_ub_dst_mode", spaced=True):
    """Whether one vector core receives the accumulator, or each gets half of it."""

    SINGLE = auto()
    SPLIT_M = auto()
    SPLIT_N = auto()


class DrainSaturation(Case, attr="acc_store_sat_mode", spaced=True):
    """Whether data is clamped as it leaves the accumulator."""

    SAT = auto()
    NOSAT = auto()
    SAT_PRESERVE_NAN = auto()


class FractalLoad(Case, attr="cube_load_frac_mode", spaced=True):
    """The layout of a matrix that is loaded as NZ fractals."""

    ND2NZ = auto()
    DN2NZ = auto()
