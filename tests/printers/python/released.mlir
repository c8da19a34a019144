module attributes {pto.target_arch = "a3"} {
  func.func @k(%p: !pto.ptr<f32, gm>, %n: index) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %v = pto.make_tensor_view %p, shape = [%c16, %c16], strides = [%c1, %c16] : !pto.tensor_view<?x?xf32>
    %w = pto.partition_view %v, offsets = [%c0, %c0], sizes = [%c16, %c16] : !pto.tensor_view<?x?xf32>
    %t = pto.alloc_tile : !pto.tile_buf<vec, 16x16xf32, blayout=col_major>
    %illegal = pto.alloc_tile : !pto.tile_buf<vec, 16x1xf32>
    pto.tload ins(%w : !pto.partition_tensor_view<16x16xf32>) outs(%t : !pto.tile_buf<vec, 16x16xf32, blayout=col_major>)
    pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID3>]
    pto.wait_flag_dyn[<PIPE_MTE2>, <PIPE_V>, %n]
    return
  }
}
// -----
module attributes {pto.target_arch = "a3"} {
  func.func @matmul_add(%a: !pto.ptr<f32, gm>, %b: !pto.ptr<f32, gm>, %out: !pto.ptr<f32, gm>, %product: !pto.ptr<f32, gm>, %counter: !pto.ptr<i32, gm>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %one = arith.constant 1.000000e+00 : f32
    %a_view = pto.make_tensor_view %a, shape = [%c16, %c16], strides = [%c16, %c1] : !pto.tensor_view<?x?xf32>
    %b_view = pto.make_tensor_view %b, shape = [%c16, %c16], strides = [%c16, %c1] : !pto.tensor_view<?x?xf32>
    %out_view = pto.make_tensor_view %out, shape = [%c16, %c16], strides = [%c16, %c1] : !pto.tensor_view<?x?xf32>
    %product_view = pto.make_tensor_view %product, shape = [%c16, %c16], strides = [%c16, %c1] : !pto.tensor_view<?x?xf32>
    %a_part = pto.partition_view %a_view, offsets = [%c0, %c0], sizes = [%c16, %c16] : !pto.tensor_view<?x?xf32>
    %b_part = pto.partition_view %b_view, offsets = [%c0, %c0], sizes = [%c16, %c16] : !pto.tensor_view<?x?xf32>
    %out_part = pto.partition_view %out_view, offsets = [%c0, %c0], sizes = [%c16, %c16] : !pto.tensor_view<?x?xf32>
    %product_part = pto.partition_view %product_view, offsets = [%c0, %c0], sizes = [%c16, %c16] : !pto.tensor_view<?x?xf32>
    %a_mat = pto.alloc_tile : !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>
    %b_mat = pto.alloc_tile : !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>
    %left = pto.alloc_tile : !pto.tile_buf<left, 16x16xf32, slayout=row_major>
    %right = pto.alloc_tile : !pto.tile_buf<right, 16x16xf32, slayout=col_major>
    %acc = pto.alloc_tile : !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>
    pto.tload ins(%a_part : !pto.partition_tensor_view<16x16xf32>) outs(%a_mat : !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>)
    pto.tload ins(%b_part : !pto.partition_tensor_view<16x16xf32>) outs(%b_mat : !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>)
    pto.tmov ins(%a_mat : !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>) outs(%left : !pto.tile_buf<left, 16x16xf32, slayout=row_major>)
    pto.tmov ins(%b_mat : !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>) outs(%right : !pto.tile_buf<right, 16x16xf32, slayout=col_major>)
    pto.tmatmul ins(%left, %right : !pto.tile_buf<left, 16x16xf32, slayout=row_major>, !pto.tile_buf<right, 16x16xf32, slayout=col_major>) outs(%acc : !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>)
    pto.tstore ins(%acc : !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>) outs(%product_part : !pto.partition_tensor_view<16x16xf32>)
    pto.barrier <PIPE_ALL>
    pto.syncall(%counter : !pto.ptr<i32, gm>) mode = #pto.sync_all_mode<soft>, core_type = #pto.sync_core_type<mix>
    %x = pto.alloc_tile : !pto.tile_buf<vec, 16x16xf32>
    pto.tload ins(%product_part : !pto.partition_tensor_view<16x16xf32>) outs(%x : !pto.tile_buf<vec, 16x16xf32>)
    pto.tadds ins(%x, %one : !pto.tile_buf<vec, 16x16xf32>, f32) outs(%x : !pto.tile_buf<vec, 16x16xf32>)
    pto.tstore ins(%x : !pto.tile_buf<vec, 16x16xf32>) outs(%out_part : !pto.partition_tensor_view<16x16xf32>)
    return
  }
}
// -----
module {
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
    %ptr_f32 = "test.make"() : () -> !pto.ptr<f32, gm>
    scf.if %loop {
      %same = arith.subi %x, %0 : i32
    } else {
      %same = arith.muli %x, %0 : i32
    }
    %same = arith.divsi %x, %0 : i32
    %pair:2 = "test.two"() : () -> (i32, i32)
    %p.q:2, %r = "test.three"(%pair#1, %pair#0) : (i32, i32) -> (i32, i32, i32)
    %1:2 = "test.unnamed"(%p.q#1, %r) : (i32, i32) -> (i32, i32)
    %2 = arith.addi %x, %x : i32
    return
  }
}
// -----
module {
  func.func @numbers() {
    %0 = arith.constant -0.000000e+00 : f32
    %1 = arith.constant 0x7FC00000 : f32
    %2 = arith.constant 0xFFC00000 : f32
    %3 = arith.constant 0x7F800001 : f32
    %4 = arith.constant 0x7E01 : f16
    %5 = arith.constant 0xFF80 : bf16
    %6 = arith.constant 6.550400e+04 : f16
    %7 = arith.constant 1.401300e-45 : f32
    %8 = arith.constant 1.000000e-01 : f64
    %9 = arith.constant 0x7F : f8E4M3FN
    %10 = arith.constant 0x80 : f8E5M2FNUZ
    %11 = arith.constant 1.500000e+00 : tf32
    %12 = arith.constant 1.5 : f80
    %13 = arith.constant -1 : i8
    %14 = arith.constant true
    %15 = arith.constant -9223372036854775808 : index
    %16 = arith.constant 340282366920938463463374607431768211455 : i129
    %17 = arith.constant 3.40282347E+38 : f32
    %18 = arith.constant 0x7FF0000000000000 : f64
    %19 = arith.constant dense<[0.000000e+00, -0.000000e+00, 0x7FC00001, 0xFF800000]> : vector<4xf32>
    %20 = arith.constant dense<7> : tensor<2x3xui8>
    %21 = arith.constant dense<[[true, false], [false, false]]> : tensor<2x2xi1>
    %22 = arith.constant dense<> : tensor<0xi32>
    %23 = arith.constant dense<[1, -2]> : tensor<2xindex>
    %24 = arith.constant dense<[1, -2]> : tensor<2xi4>
    %25 = arith.constant dense<(1.0, 2.0)> : tensor<2xcomplex<f32>>
    %26 = arith.constant dense<1.0> : tensor<100000x100000xf32>
    %27 = arith.constant dense<[1.525880e-05, 3.051760e-05]> : tensor<2xf8E5M2>
    %28 = arith.constant dense<1.500000e+00> : tensor<tf32>
    "test.op"() {a = 1 : ui1, b = -1 : si1, c = 0 : i0, d = 18446744073709551615 : ui64, e = 2.500000e+00 : f64, f = 0xFFF8000000000001 : f64} : () -> ()
    "test.op"() {a = array<i1: true, false>, b = array<f32: 1.000000e+00, -0.000000e+00>, c = array<i64>, d = array<ui8: 255>, e = array<i128: 1>} : () -> ()
    return
  }
}
// -----
module @"a \22module\22" attributes {pto.kernel_kind = 3 : i64, pto.target_arch = "A5"} {
  "test.op"() {bidi = "\E2\80\AE", bytes = "\FF\00", case = #pto.pipe<PIPE_V>, chinese = "\E7\9F\A9\E9\98\B5", distinct = distinct[0]<1 : i32>, empty = [], flags = #arith.fastmath<nnan,ninf>, lines = "a\0Ab\0D\09\1B[0m", linkage = #llvm.linkage<"internal">, long = "0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 '\22 0123456789", many = [1000000, 1000001, 1000002, 1000003, 1000004, 1000005, 1000006, 1000007, 1000008, 1000009], nested = [[1, 2.000000e+00], {k = "v", "with space"}], "not an identifier", place = loc("f":1:2), quotes = "'\22\\", record = #pto.vector_function, resource = dense_resource<blob> : tensor<1xi8>, spaced = #pto<round_mode ODD>, sparse = sparse<[[0]], [1.0]> : tensor<2xf32>, strided = strided<[?, 1], offset: ?>, symbol = @a::@"b c", type = i32, typed = "s" : i32} : () -> ()
}

{-# dialect_resources: {builtin: {blob: "0x0100000001"}} #-}
// -----
module {
  func.func private @types(i3, si7, ui128, none, f128, complex<f16>, tuple<>, tuple<i1, tuple<f32>>, (i32) -> (() -> ()), vector<f32>, vector<2x[4]xi8>, tensor<*xf32>, tensor<?x4xf32, "encoding">, memref<*xi8, 3 : i64>, memref<f32>, memref<4x?xf32, strided<[?, 1], offset: 2>, #pto.address_space<vec>>, memref<4xf32, affine_map<(d0) -> (d0 * 2)>>, !llvm.ptr, !llvm.ptr<3>, !llvm.array<4 x f32>, !llvm.struct<(i32, f32)>, !llvm.func<void (i32, ...)>, !llvm.struct<packed (i8)>, !other.thing, !other.thing<"a>", [1, {2}]>, !other<"opaque">, !other<>, !pto.struct<i32, !pto.struct<f32>>, !pto.multi_tile_buf<!pto.tile_buf<vec, 8x8xf32, valid=?x4, pad=1>, count=2>, !pto.hif8, !pto.ptr<!pto.f4E2M1x2, ub>, !pto.local_array<4xi32>, !pto.eventid_array<2>, !pto.pipe) attributes {a = #other.attr<1>, b = #other<"x">, c = #other.typed<1> : i32}
}
// -----
module {
  "test.op"() {a = affine_map<() -> ()>, b = affine_map<() -> (3)>, c = affine_map<(d0, d1)[s0] -> (d0 + d1 * -4 + s0, (d0 + 1) floordiv 2, d1 mod 3, d0 ceildiv 8, d0 + (d1 + s0), d0 + d1 * -1)>, d = affine_set<(d0)[s0] : ((d0 + (s0 * -1)) >= 0, (d0 mod 2) == 0)>, e = affine_map<(d0, d1) -> (d0 * 100000 + d1 * 200000 + d0 floordiv 300000 + d1 mod 400000 + d0 ceildiv 500000 + d1)>} : () -> ()
}
// -----
#later = loc("later":1:1)
#file = loc("dir/\FF.py":3:4)
#nowhere = loc(unknown)
module {
  func.func @located(%a: i32 loc("a"), %b: i32 loc(#later)) {
    %0 = arith.addi %a, %b : i32 loc(#file)
    %1 = arith.addi %a, %b : i32 loc("dir/\FF.py":3:4)
    %2 = arith.constant 1 : i32 loc(fused<"why">[#file, "name"("x":1:1), unknown])
    pto.barrier <PIPE_V> loc(callsite("f" at #file))
    pto.barrier <PIPE_V> loc(#nowhere)
    return loc(#later)
  } loc("function")
}
// -----
module {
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
    cf.switch %n : i32, [
      default: ^use(%n : i32),
      1: ^if
    ]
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
  }, {
  }, {
  ^only:
  }) : () -> ()
}
// -----
module {
  func.func @helper(%x: i32 {a.b}) -> (i32 {c.d = 1 : i64}) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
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
    %y = call @helper(%x) : (i32) -> i32
    call @later() : () -> ()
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
}
// -----
module {
  func.func @no_return(%x: i32) {
    "pto.tadd"(%x) : (i32) -> ()
    "pto.tadd"(%x, %x, %x) : (i32, i32, i32) -> ()
    %extra = "pto.barrier"() <{pipe = 1 : i64, unknown}> ({
    }) : () -> i32
    "pto.set_flag"() : () -> ()
    %t = "pto.alloc_tile"() : () -> !pto.tile_buf<vec, 8x8xf32>
    pto.syncall(%t : !pto.tile_buf<vec, 8x8xf32>) mode = #pto.sync_all_mode<hard>, core_type = #pto.sync_core_type<mix>
    pto.spmd_launch @k() {core_num = 0} : () -> ()
    pto.spmd_launch @k() {core_num = 2 : i32} : () -> ()
    pto.section.cube {
    ^bb0(%y: i32):
    }
    "pto.yield"(%x) : (i32) -> ()
    %0 = "arith.addi"(%x) <{overflowFlags = #arith.overflow<none>}> : (i32) -> i64
    %1 = "arith.constant"() <{value = 1 : i64}> : () -> i32
    %2 = "arith.cmpi"(%x, %x) <{predicate = 99 : i64}> : (i32, i32) -> i1
    "scf.for"() : () -> ()
    scf.if %2 {
      "scf.yield"() : () -> ()
      scf.yield
    }
    "scf.yield"(%x) : (i32) -> ()
    "func.return"(%x) : (i32) -> ()
    "test.last"() : () -> ()
  }
}
// -----
module attributes {sym_visibility = "private"} {
^bb0(%x: i32):
  module {
    module @inner {
    }
  }
}
// -----
module {
}
