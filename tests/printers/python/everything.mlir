// What the parser reads, valid or not. Each part must come back from Python exactly.

// Names.
func.func @names(%arg0: i32, %in: i32, %sum: i32, %ops: i32, %module: i32, %a.b: i32, %a_b: i32, %$-: i32) {
  %0 = arith.addi %arg0, %in : i32
  %_0 = arith.addi %0, %0 : i32
  %007 = arith.addi %0, %0 : i32
  %x = arith.addi %0, %0 : i32
  %x_ = arith.addi %x, %0 : i32
  %x__ = arith.addi %x_, %0 : i32
  %x_1 = arith.addi %x, %0 : i32
  %x_1_2 = arith.addi %x, %0 : i32
  %in_ = arith.addi %x, %0 : i32
  %_ = arith.addi %x, %0 : i32
  %_v0 = arith.addi %_, %0 : i32
  %__name__ = arith.addi %x, %0 : i32
  %__debug_ = arith.addi %x, %0 : i32
  %None = arith.addi %x, %0 : i32
  %float = arith.constant 0x7F800000 : f32
  %f.neg = arith.negf %float : f32
  %names = arith.addf %float, %f.neg : f32
  %loop = arith.cmpi eq, %x, %x : i32
  %ptr_f32 = "test.make"() : () -> !pto.ptr<f32>
  scf.if %loop {
    %same = arith.subi %x, %0 : i32
  } else {
    %same = arith.muli %x, %0 : i32
  }
  %same = arith.divsi %x, %0 : i32
  %pair:2 = "test.two"() : () -> (i32, i32)
  %p.q:2, %r = "test.three"(%pair#1, %pair#0) : (i32, i32) -> (i32, i32, i32)
  "test.unnamed"(%p.q#1, %r) : (i32, i32) -> (i32, i32)
  arith.addi %x, %x : i32
  return
}

// -----

// Numbers.
func.func @numbers() {
  %0 = arith.constant -0.0 : f32
  %1 = arith.constant 0x7FC00000 : f32
  %2 = arith.constant 0xFFC00000 : f32
  %3 = arith.constant 0x7F800001 : f32
  %4 = arith.constant 0x7E01 : f16
  %5 = arith.constant 0xFF80 : bf16
  %6 = arith.constant 65504.0 : f16
  %7 = arith.constant 0x00000001 : f32
  %8 = arith.constant 0.1 : f64
  %9 = arith.constant 0x7F : f8E4M3FN
  %10 = arith.constant 0x80 : f8E5M2FNUZ
  %11 = arith.constant 1.5 : tf32
  %12 = arith.constant 1.5 : f80
  %13 = arith.constant 255 : i8
  %14 = arith.constant true
  %15 = arith.constant -9223372036854775808 : index
  %16 = arith.constant 340282366920938463463374607431768211455 : i129
  %17 = arith.constant 3.4028235e38 : f32
  %18 = arith.constant 1.0e400 : f64
  %19 = arith.constant dense<[0.0, -0.0, 0x7FC00001, 0xFF800000]> : vector<4xf32>
  %20 = arith.constant dense<7> : tensor<2x3xui8>
  %21 = arith.constant dense<[[true, false], [false, false]]> : tensor<2x2xi1>
  %22 = arith.constant dense<> : tensor<0xi32>
  %23 = arith.constant dense<[1, -2]> : tensor<2xindex>
  %24 = arith.constant dense<[1, -2]> : tensor<2xi4>
  %25 = arith.constant dense<(1.0, 2.0)> : tensor<2xcomplex<f32>>
  %26 = arith.constant dense<1.0> : tensor<100000x100000xf32>
  %27 = arith.constant dense<"0x0102"> : tensor<2xf8E5M2>
  %28 = arith.constant dense<1.5> : tensor<tf32>
  "test.op"() {a = 1 : ui1, b = -1 : si1, c = 0 : i0, d = 18446744073709551615 : ui64, e = 2.5, f = 0xFFF8000000000001 : f64} : () -> ()
  "test.op"() {a = array<i1: true, false>, b = array<f32: 1.0, -0.0>, c = array<i64>, d = array<ui8: 255>, e = array<i128: 1>} : () -> ()
  return
}

// -----

// Strings and other attributes.
module @"a \"module\"" attributes {pto.target_arch = "A5", pto.kernel_kind = 3} {
  "test.op"() {
    quotes = "'\"\\", lines = "a\nb\0D\09\1B[0m", chinese = "矩阵", bidi = "\E2\80\AE", bytes = "\FF\00",
    "not an identifier" = unit, empty = [], nested = [[1, 2.0], {k = "v", "with space"}], typed = "s" : i32,
    long = "0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 '\" 0123456789",
    symbol = @a::@"b c", type = i32, case = #pto.pipe<PIPE_V>, spaced = #pto<round_mode ODD>,
    sparse = sparse<[[0]], [1.0]> : tensor<2xf32>, resource = dense_resource<blob> : tensor<1xi8>,
    distinct = distinct[0]<1 : i32>, strided = strided<[?, 1], offset: ?>, place = loc("f":1:2),
    record = #pto.vector_function, flags = #arith.fastmath<nnan,ninf>, linkage = #llvm.linkage<internal>,
    many = [1000000, 1000001, 1000002, 1000003, 1000004, 1000005, 1000006, 1000007, 1000008, 1000009]
  } : () -> ()
}
{-# dialect_resources: {builtin: {blob: "0x0100000001"}} #-}

// -----

// Types.
func.func private @types(
  i3, si7, ui128, none, f128, complex<f16>, tuple<>, tuple<i1, tuple<f32>>, (i32) -> (() -> ()),
  vector<f32>, vector<2x[4]xi8>, tensor<*xf32>, tensor<?x4xf32, "encoding">, memref<*xi8, 3>, memref<f32>,
  memref<4x?xf32, strided<[?, 1], offset: 2>, #pto.address_space<vec>>, memref<4xf32, affine_map<(d0) -> (d0 * 2)>>,
  !llvm.ptr, !llvm.ptr<3>, !llvm.array<4 x f32>, !llvm.struct<(i32, f32)>, !llvm.func<void (i32, ...)>,
  !llvm.struct<packed (i8)>, !other.thing, !other.thing<"a>", [1, {2}]>, !other<"opaque">, !other<>,
  !pto.struct<i32, !pto.struct<f32>>, !pto.multi_tile_buf<!pto.tile_buf<vec, 8x8xf32, valid=?x4, pad=1>, count=2>,
  !pto.hif8, !pto.ptr<!pto.f4E2M1x2, ub>, !pto.local_array<4xi32>, !pto.eventid_array<2>, !pto.pipe
) attributes {a = #other.attr<1>, b = #other<"x">, c = #other.typed<1> : i32}

// -----

// Affine maps and sets.
"test.op"() {
  a = affine_map<() -> ()>, b = affine_map<() -> (3)>,
  c = affine_map<(d0, d1)[s0] -> (d0 + d1 * -4 + s0, (d0 + 1) floordiv 2, d1 mod 3, d0 ceildiv 8, d0 + (d1 + s0), d0 - d1)>,
  d = affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 mod 2 == 0)>,
  e = affine_map<(d0, d1) -> (d0 * 100000 + d1 * 200000 + d0 floordiv 300000 + d1 mod 400000 + d0 ceildiv 500000 + d1)>
} : () -> ()

// -----

// Locations.
#file = loc("dir/\FF.py":3:4)
func.func @located(%a: i32 loc("a"), %b: i32 loc(#later)) {
  %0 = arith.addi %a, %b : i32 loc(#file)
  %1 = arith.addi %a, %b : i32 loc("dir/\FF.py":3:4)
  %2 = arith.constant 1 : i32 loc(fused<"why">[#file, "name"("x":1:1), unknown])
  pto.barrier <PIPE_V> loc(callsite("f" at #file))
  pto.barrier <PIPE_V> loc(#nowhere)
  return loc(#later)
} loc("function")
#later = loc("later":1:1)
#nowhere = loc(unknown)

// -----

// Blocks, and uses before definitions.
func.func @blocks(%c: i1, %n: i32) -> i32 {
  cf.br ^define
^use(%m: i32):
  %sum = arith.addi %late, %m : i32
  %again = arith.addi %7, %pair#1 : i32
  cf.cond_br %c, ^0(%sum : i32), ^if
^define:
  %late = arith.constant 1 : i32
  %7 = arith.constant 7 : i32
  %pair:2 = "test.two"() : () -> (i32, i32)
  cf.switch %n : i32, [default: ^use(%n : i32), 1: ^if]
^0(%r: i32):
  return %r : i32
^if:
  return %n : i32
}
"test.graph"() ({
^entry(%x: i32):
  %self = "test.op"(%self, %inner) : (i32, i32) -> i32
  "test.nest"() ({
    %inner = "test.op"() : () -> i32
  }) : () -> ()
  "test.jump"()[^entry] : () -> ()
^empty:
}, {}, {
^only:
}) : () -> ()

// -----

// Structured control flow.
func.func @helper(%x: i32 {a.b}) -> (i32 {c.d = 1}) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  return %x : i32
}
func.func @control(%c: i1, %n: index, %x: i32, %f: f32) {
  %r:2 = scf.for %i = %n to %n step %n iter_args(%p = %x, %q = %f) -> (i32, f32) {
    %r = scf.if %c -> (i32) {
      scf.yield %p : i32
    } else {
      scf.yield %x : i32
    }
    scf.yield %r, %q : i32, f32
  } {pto.unroll = "full"}
  scf.for %i = %x to %x step %x : i32 {
    scf.if %c {
      scf.if %c {
      } else {
      }
    }
  }
  %w = scf.while (%a = %r#0) : (i32) -> f32 {
    scf.condition(%c) %r#1 : f32
  } do {
  ^bb0(%b: f32):
    scf.yield %x : i32
  }
  %e = scf.execute_region -> i32 {
    scf.yield %x : i32
  }
  %y = func.call @helper(%x) : (i32) -> i32
  func.call @later() : () -> ()
  %lt = arith.cmpi slt, %c, %c : i1
  %ult = arith.cmpi ult, %x, %y : i32
  %one = arith.cmpf one, %f, %w : f32
  %une = arith.cmpf une, %f, %w : f32
  %both = arith.addi %c, %one : i1
  %wraps = arith.addi %x, %y overflow<nsw> : i32
  %floor = arith.floordivsi %x, %y : i32
  %rem = arith.remsi %x, %y : i32
  %pick = arith.select %c, %x, %y : i32
  %root = math.sqrt %f : f32
  %fused = pto.fusion_region {
    pto.yield(%x) : (i32) -> ()
  } : i32
  pto.section.vector {
  }
  return
}
func.func private @later()

// -----

// Malformed ops.
"func.func"() <{sym_name = "no_return", function_type = (i32) -> ()}> ({
^bb0(%x: i32):
  "pto.tadd"(%x) : (i32) -> ()
  "pto.tadd"(%x, %x, %x) : (i32, i32, i32) -> ()
  %extra = "pto.barrier"() <{pipe = 1, unknown}> ({}) : () -> i32
  "pto.set_flag"() : () -> ()
  %t = "pto.alloc_tile"() : () -> !pto.tile_buf<vec, 8x8xf32>
  "pto.syncall"(%t) <{mode = #pto.sync_all_mode<hard>, core_type = #pto.sync_core_type<mix>, operandSegmentSizes = array<i32: 1, 0>}> : (!pto.tile_buf<vec, 8x8xf32>) -> ()
  "pto.spmd_launch"() <{callee = @k, core_num = 0}> : () -> ()
  "pto.spmd_launch"() <{callee = @k, core_num = 2 : i32}> : () -> ()
  "pto.section.cube"() ({
  ^bb0(%y: i32):
  }) : () -> ()
  "pto.yield"(%x) : (i32) -> ()
  %0 = "arith.addi"(%x) : (i32) -> i64
  %1 = "arith.constant"() <{value = 1 : i64}> : () -> i32
  %2 = "arith.cmpi"(%x, %x) <{predicate = 99}> : (i32, i32) -> i1
  "scf.for"() : () -> ()
  "scf.if"(%2) ({
    "scf.yield"() : () -> ()
    "scf.yield"() : () -> ()
  }, {}) : (i1) -> ()
  "scf.yield"(%x) : (i32) -> ()
  "func.return"(%x) : (i32) -> ()
  "test.last"() : () -> ()
}) : () -> ()

// -----

"builtin.module"() <{sym_visibility = "private"}> ({
^bb0(%x: i32):
  module {
    module @inner {
    }
  }
}) : () -> ()

// -----

module {
}
