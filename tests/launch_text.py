"""Small pieces of MLIR for the tests of launches, barriers and passes."""

import ptodialect as pto

VEC = "!pto.tile_buf<vec, 16x16xf32>"
MAT = "!pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>"
LEFT = "!pto.tile_buf<left, 16x16xf32, slayout=row_major>"
RIGHT = "!pto.tile_buf<right, 16x16xf32, slayout=col_major>"
ACC = "!pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>"
PRELUDE = "\n".join(
    [
        *(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 3, 4, 16, 24, 48)),
        "%b64 = pto.get_block_idx",
        "%block = arith.index_cast %b64 : i64 to index",
        "%n64 = pto.get_block_num",
        "%blocks = arith.index_cast %n64 : i64 to index",
    ]
)
SUB = "%s64 = pto.get_subblock_idx\n%sub = arith.index_cast %s64 : i64 to index"
PARAMETERS = "%ws: !pto.ptr<i32>, %n: index, %m: index"
TYPES = "(!pto.ptr<i32>, index, index) -> ()"


def barrier(core_type="aiv_only", mode="soft", used=None):
    operands = (
        "" if mode == "hard" else f"%ws, {used} : !pto.ptr<i32>, i32" if used else "%ws : !pto.ptr<i32>"
    )
    return (
        f"pto.syncall({operands}) mode = #pto.sync_all_mode<{mode}>, "
        f"core_type = #pto.sync_core_type<{core_type}>"
    )


def function(name, *body, kind=None, parameters=PARAMETERS, prelude=PRELUDE, private=False):
    mark = f" attributes {{pto.kernel_kind = #pto.kernel_kind<{kind}>}}" if kind else ""
    head = f"func.func {'private ' * private}@{name}({parameters}){mark} {{"
    return "\n".join([head, prelude, *body, "return", "}"])


def call(name):
    return f"func.call @{name}(%ws, %n, %m) : {TYPES}"


def launch(callee="@k", blocks=4, sync_start=True):
    settings = f"{{core_num = {blocks}, sync_start = {str(sync_start).lower()}}}"
    return f"pto.spmd_launch {callee}(%ws, %n, %m) {settings} : {TYPES}"


def host(*body):
    return function("main", *body, prelude="")


def block(head, *body):
    return "\n".join([f"{head} {{", *body, "}"])


def module(*functions, arch="a3"):
    return pto.parse(block(f'module attributes {{pto.target_arch = "{arch}"}}', *functions))


def drawn(*functions, arch="a3", **options):
    """Each diagnostic's code, marked with ? for a warning."""
    found = pto.verify(module(*functions, arch=arch), **options)
    return [d.code + "?" * (d.severity == "warning") for d in found]
