"""The enums of the tile level."""

from enum import auto

from ptodialect.ir.cases import Case


class Space(Case, attr="address_space"):
    """A memory: global, or one of a core's buffers."""

    ZERO = auto()
    GM = auto()
    MAT = auto()
    LEFT = auto()
    RIGHT = auto()
    ACC = auto()
    VEC = auto()
    BIAS = auto()
    SCALING = auto()


class BLayout(Case, attr="blayout"):
    """The order of a tile's elements or, when it is boxed, of its boxes."""

    ROW_MAJOR = auto()
    COL_MAJOR = auto()


class SLayout(Case, attr="slayout"):
    """The order of the elements inside a box."""

    NONE_BOX = auto()
    ROW_MAJOR = auto()
    COL_MAJOR = auto()


class PadValue(Case, attr="pad_value"):
    """What fills a tile beyond its valid region."""

    NULL = auto()
    ZERO = auto()
    MAX = auto()
    MIN = auto()


class CompactMode(Case, attr="compact_mode"):
    """How tightly a tile's valid region is packed."""

    NULL = auto()
    NORMAL = auto()
    ROW_PLUS_ONE = auto()


class Layout(Case, attr="layout"):
    """The arrangement of a tensor in global memory."""

    ND = auto()
    DN = auto()
    NZ = auto()
    MX_A_ZZ = auto()
    MX_B_NN = auto()
    MX_A_ND = auto()
    MX_A_DN = auto()
    MX_B_ND = auto()
    MX_B_DN = auto()


class KernelKind(Case, attr="kernel_kind"):
    """The kind of core that runs a function."""

    CUBE = auto()
    VECTOR = auto()


class FuncCoreType(Case, attr="func_core_type"):
    """The cores that a function needs."""

    AIC = "AIC"
    AIV = "AIV"
    MIX = "MIX"
    AIC_OR_AIV = "AIC_OR_AIV"


class ModuleCoreType(Case, attr="module_core_type"):
    """The cores that a module needs."""

    AIC = "AIC"
    AIV = "AIV"
    MIX = "MIX"


class Pipe(Case, attr="pipe"):
    """An instruction queue of one core. Pipes run at the same time unless something orders them."""

    S = "PIPE_S"
    V = "PIPE_V"
    M = "PIPE_M"
    MTE1 = "PIPE_MTE1"
    MTE2 = "PIPE_MTE2"
    MTE3 = "PIPE_MTE3"
    ALL = "PIPE_ALL"
    MTE4 = "PIPE_MTE4"
    MTE5 = "PIPE_MTE5"
    V2 = "PIPE_V2"
    FIX = "PIPE_FIX"
    MTE2_L1A = "VIRTUAL_PIPE_MTE2_L1A"
    MTE2_L1B = "VIRTUAL_PIPE_MTE2_L1B"
    NUM = "PIPE_NUM"
    UNASSIGNED = "PIPE_UNASSIGNED"


class Event(Case, attr="event"):
    """One of the flags between two pipes."""

    ID0 = "EVENT_ID0"
    ID1 = "EVENT_ID1"
    ID2 = "EVENT_ID2"
    ID3 = "EVENT_ID3"
    ID4 = "EVENT_ID4"
    ID5 = "EVENT_ID5"
    ID6 = "EVENT_ID6"
    ID7 = "EVENT_ID7"


class SyncOpType(Case, attr="sync_op_type"):
    """A kind of op, standing for the pipe that runs it."""

    TLOAD = "TLOAD"
    TSTORE_ACC = "TSTORE_ACC"
    TSTORE_VEC = "TSTORE_VEC"
    TMOV_M2L = "TMOV_M2L"
    TMOV_M2S = "TMOV_M2S"
    TMOV_M2B = "TMOV_M2B"
    TMOV_M2V = "TMOV_M2V"
    TMOV_V2M = "TMOV_V2M"
    TMATMUL = "TMATMUL"
    TVEC = "TVEC"
    TVECWAIT_EVENT = "TVECWAIT_EVENT"


class PipeEventType(Case, attr="pipe_event_type"):
    """`SyncOpType` under its other mnemonic."""

    TLOAD = "TLOAD"
    TSTORE_ACC = "TSTORE_ACC"
    TSTORE_VEC = "TSTORE_VEC"
    TMOV_M2L = "TMOV_M2L"
    TMOV_M2S = "TMOV_M2S"
    TMOV_M2B = "TMOV_M2B"
    TMOV_M2V = "TMOV_M2V"
    TMOV_V2M = "TMOV_V2M"
    TMATMUL = "TMATMUL"
    TVEC = "TVEC"
    TVECWAIT_EVENT = "TVECWAIT_EVENT"


class FenceScope(Case, attr="fence_scope"):
    """The memory that a fence orders."""

    LOCAL_MEMORY = auto()
    GM = auto()
    ALL = auto()


class SyncAllMode(Case, attr="sync_all_mode"):
    """Whether a barrier uses hardware flags or counters in global memory."""

    HARD = auto()
    SOFT = auto()


class SyncCoreType(Case, attr="sync_core_type"):
    """The cores that take part in a barrier."""

    AIV_ONLY = auto()
    AIC_ONLY = auto()
    MIX = auto()


class LoadCachePolicy(Case, attr="load_cache_policy"):
    """Whether a load goes through the L2 cache."""

    DEFAULT = "default"
    L2_BYPASS = "l2_bypass"


class LoadL2Hint(Case, attr="load_l2_hint"):
    """How long A5's L2 cache should keep what is loaded, if it allocates for it at all."""

    NORMAL_FIRST_VICTIM = auto()
    NORMAL_LAST_VICTIM = auto()
    NORMAL_PERSISTENT = auto()
    NOT_ALLOC_KEEP = auto()
    NOT_ALLOC_CLEAN = auto()
    NOT_ALLOC_DROP = auto()


class StoreL2Hint(Case, attr="store_l2_hint"):
    """How long A5's L2 cache should keep what is stored, if it allocates for it at all."""

    NORMAL_FIRST_VICTIM = auto()
    NORMAL_LAST_VICTIM = auto()
    NORMAL_PERSISTENT = auto()
    NOT_ALLOC_CLEAN = auto()


class PadMode(Case, attr="padmode"):
    """What a load pads with."""

    NULL = "PadNull"
    FIRST_ELEMENT = "PadFirstElem"
    VALUE = "PadValue"


class CmpMode(Case, attr="cmp", spaced=True):
    """An elementwise comparison."""

    EQ = auto()
    NE = auto()
    LT = auto()
    LE = auto()
    GT = auto()
    GE = auto()


class RoundMode(Case, attr="round_mode", spaced=True):
    """How a conversion rounds."""

    NONE = "NONE"
    RINT = "RINT"
    ROUND = "ROUND"
    FLOOR = "FLOOR"
    CEIL = "CEIL"
    TRUNC = "TRUNC"
    ODD = "ODD"
    CAST_RINT = "CAST_RINT"


class SaturationMode(Case, attr="saturation_mode", spaced=True):
    """Whether a conversion clamps what does not fit."""

    ON = "ON"
    OFF = "OFF"


class DivPrecision(Case, attr="div_precision", spaced=True):
    """The first two are the baseline's. The others are the algorithms that later versions name."""

    DEFAULT = auto()
    HIGH_PRECISION = auto()
    INTRINSIC = auto()
    DIFF_COMPENSATION = auto()
    PRECISION_1ULP_FTZ_TRUE = auto()
    PRECISION_0ULP_FTZ_TRUE = auto()
    PRECISION_0ULP_FTZ_FALSE = auto()
    PRECISION_1ULP_FTZ_FALSE = auto()


class ExpPrecision(Case, attr="exp_precision", spaced=True):
    DEFAULT = auto()
    HIGH_PRECISION = auto()


class LogPrecision(Case, attr="log_precision", spaced=True):
    DEFAULT = auto()
    HIGH_PRECISION = auto()


class RecipPrecision(Case, attr="recip_precision", spaced=True):
    DEFAULT = auto()
    HIGH_PRECISION = auto()


class RemPrecision(Case, attr="rem_precision", spaced=True):
    DEFAULT = auto()
    HIGH_PRECISION = auto()


class RsqrtPrecision(Case, attr="rsqrt_precision", spaced=True):
    DEFAULT = auto()
    HIGH_PRECISION = auto()


class SqrtPrecision(Case, attr="sqrt_precision", spaced=True):
    DEFAULT = auto()
    HIGH_PRECISION = auto()


class FmodPrecision(Case, attr="fmod_precision", spaced=True):
    DEFAULT = auto()
    HIGH_PRECISION = auto()


class PowPrecision(Case, attr="pow_precision", spaced=True):
    DEFAULT = auto()
    HIGH_PRECISION = auto()


class StorePhase(Case, attr="st_phase", spaced=True):
    """Where a store stands in a run of partial results."""

    UNSPECIFIED = auto()
    PARTIAL = auto()
    FINAL = auto()


class AccPhase(Case, attr="acc_phase", spaced=True):
    """Where a product stands in a run of accumulations."""

    UNSPECIFIED = auto()
    PARTIAL = auto()
    FINAL = auto()


class AtomicType(Case, attr="atomic_type", spaced=True):
    """Whether a store overwrites or adds."""

    NONE = "atomic_none"
    ADD = "atomic_add"


class ReluPreMode(Case, attr="relu_pre_mode", spaced=True):
    """The activation applied as data leaves the accumulator."""

    NO_RELU = auto()
    NORMAL_RELU = auto()
    SCALAR_RELU = auto()
    VECTOR_RELU = auto()
    PWL = auto()


class AccToVecMode(Case, attr="acc_to_vec_mode"):
    """Which vector cores receive an accumulator."""

    SINGLE_MODE_VEC0 = auto()
    SINGLE_MODE_VEC1 = auto()
    DUAL_MODE_SPLIT_M = auto()
    DUAL_MODE_SPLIT_N = auto()


class InsertMode(Case, attr="tinsert_mode"):
    """How many parts an insertion is split into."""

    SPLIT2 = auto()
    SPLIT4 = auto()


class NotifyOp(Case, attr="notify_op", spaced=True):
    """How a notification changes a signal."""

    ATOMIC_ADD = auto()
    SET = auto()


class WaitCmp(Case, attr="wait_cmp", spaced=True):
    """How a signal is compared with the awaited value."""

    EQ = auto()
    NE = auto()
    GT = auto()
    GE = auto()
    LT = auto()
    LE = auto()


class ReduceOp(Case, attr="reduce_op", spaced=True):
    """How a collective combines the ranks' data."""

    SUM = auto()
    MAX = auto()
    MIN = auto()


class DmaEngine(Case, attr="dma_engine", spaced=True):
    """The engine of an asynchronous transfer. An extension."""

    SDMA = auto()
    URMA = auto()
    RDMA = auto()


class CollEngine(Case, attr="coll_engine", spaced=True):
    """The engine of a collective. An extension."""

    AIV = auto()
    CCU = auto()


class Coalesce(Case, attr="coalesce", spaced=True):
    """Whether an index picks a row or an element."""

    ROW = auto()
    ELEM = auto()


class GatherOob(Case, attr="gather_oob", spaced=True):
    """What a gather does with an index that is out of bounds."""

    UNDEFINED = auto()
    CLAMP = auto()
    WRAP = auto()
    ZERO = auto()


class ScatterOob(Case, attr="scatter_oob", spaced=True):
    """What a scatter does with an index that is out of bounds."""

    UNDEFINED = auto()
    SKIP = auto()
    CLAMP = auto()
    WRAP = auto()


class ScatterAtomicOp(Case, attr="scatter_atomic_op", spaced=True):
    """How a scatter combines with what is there."""

    NONE = auto()
    ADD = auto()
    MAX = auto()
    MIN = auto()


class ScatterConflict(Case, attr="scatter_conflict", spaced=True):
    """Which of several writes to one place wins."""

    DEFAULT = auto()
    LAST = auto()


class MaskPattern(Case, attr="mask_pattern"):
    """The elements picked from each group of four, read from the right."""

    P0101 = "P0101"
    P1010 = "P1010"
    P0001 = "P0001"
    P0010 = "P0010"
    P0100 = "P0100"
    P1000 = "P1000"
    P1111 = "P1111"


class PrintFormat(Case, attr="print_format", spaced=True):
    """The width and precision of printed elements."""

    WIDTH8_PRECISION4 = auto()
    WIDTH8_PRECISION2 = auto()
    WIDTH10_PRECISION6 = auto()


class QuantType(Case, attr="quant_type", spaced=True):
    """A quantised format."""

    INT8_SYM = "INT8_SYM"
    INT8_ASYM = "INT8_ASYM"
    MXFP8 = "MXFP8"
    MXFP4_E2M1 = "MXFP4_E2M1"


class QuantScaleAlg(Case, attr="quant_scale_alg", spaced=True):
    """How the shared exponent of an MX group is chosen."""

    OCP = auto()
    NV = auto()


class MxGroupAxis(Case, attr="mx_group_axis", spaced=True):
    """The axis along which MX groups run."""

    AXIS0 = auto()
    AXIS1 = auto()


class VecStoreMode(Case, attr="vec_store_mode", spaced=True):
    """The arrangement of quantised output."""

    ND = auto()
    NZ = auto()


class FixpipeLayout(Case):
    """The change of layout as an accumulator is pushed."""

    NZ2ND = auto()
    NZ2DN = auto()
    NZ2NZ = auto()


class FixpipeQuant(Case):
    """The conversion as an accumulator is pushed."""

    NO_CONVERT = auto()
    F32_F16 = auto()
    F32_BF16 = auto()
    REQ8_SCALAR = auto()
    REQ8_VEC = auto()
    DEQF16_SCALAR = auto()
    DEQF16_VEC = auto()
    QF322B8_PRE_SCALAR = auto()
    QF322B8_PRE_VEC = auto()
    QF322F16_PRE_SCALAR = auto()
    QF322BF16_PRE_SCALAR = auto()
    QS322BF16_PRE_SCALAR = auto()
    QS322BF16_PRE_VEC = auto()
    QF322HIF8_PRE_SCALAR = auto()
    QF322FP8_PRE_SCALAR = auto()


class FixpipeRelu(Case):
    """The activation as an accumulator is pushed."""

    NO_RELU = auto()
    NORMAL_RELU = auto()
