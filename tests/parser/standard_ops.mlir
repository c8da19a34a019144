module @all attributes {a.b = 1 : i64, z.a} {
  memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]>
  func.func private @declared(i32 {a.b}) -> (i32 {c.d})
  func.func @scalars(%a: i32 {x.y}, %f: f32, %v: vector<2xf16>, %n: index) attributes {k} {
    %t = arith.constant {k} true
    %0 = arith.addi %a, %a overflow<nsw> {k} : i32
    %1 = arith.remf %f, %f fastmath<fast> : f32
    %2 = arith.cmpi slt, %a, %a {k} : i32
    %3 = arith.cmpf oeq, %v, %v fastmath<nnan,ninf> : vector<2xf16>
    %4 = arith.select %3, %v, %v : vector<2xi1>, vector<2xf16>
    %5 = arith.truncf %f toward_zero fastmath<none> : f32 to f16
    %6 = arith.index_castui %a : i32 to index
    %sum, %carry = arith.addui_extended %a, %a : i32, i1
    %7 = math.exp %f : f32
    %8 = math.fpowi %f, %a : f32, i32
    %9 = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%n)[%6]
    %10 = builtin.unrealized_conversion_cast %a : i32 to f32 {k}
    %11 = call @declared(%a) {k} : (i32) -> i32
    %fn = constant @declared : (i32) -> i32
    %12 = call_indirect %fn(%a) : (i32) -> i32
    return
  }
  func.func @loops(%a: i32, %f: f32, %t: i1, %n: index) {
    %r:2 = scf.for %i = %a to %a step %a iter_args(%x = %a, %y = %f) -> (i32, f32) : i32 {
      %z = func.call @declared(%x) : (i32) -> i32
      scf.yield {k} %z, %y : i32, f32
    } {k}
    scf.for %i = %n to %n step %n {
      scf.yield {k}
    }
    scf.if %t {
    } else {
    } {k}
    %w = scf.while (%x = %r#0) : (i32) -> i32 {
      scf.condition(%t) %x : i32
    } do {
    ^bb0(%y: i32):
      scf.yield %y : i32
    } attributes {k}
    scf.while : () -> () {
      scf.condition(%t)
    } do {
      scf.yield
    }
    scf.execute_region {
      scf.yield
    }
    %s = scf.index_switch %n -> i32
    case 1 {
      scf.yield %a : i32
    }
    default {
      scf.yield %w : i32
    }
    %p = scf.parallel (%i) = (%n) to (%n) step (%n) init (%f) -> (f32) {
      scf.reduce(%f : f32) {
      ^bb0(%x: f32, %y: f32):
        scf.reduce.return %x : f32
      }
    }
    return
  }
  func.func @branches(%a: i32, %t: i1) -> i32 {
    cf.assert %t, "holds"
    cf.switch %a : i32, [
      default: ^0,
      -2: ^exit_1(%a : i32)
    ]
  ^0:
    cf.cond_br %t, ^exit_1(%a : i32), ^bb7 {k}
  ^bb7:
    cf.br ^exit_1(%a : i32)
  ^exit_1(%z: i32):
    return %z : i32
  }
  func.func @memory(%m: memref<4x?xf32>, %s: memref<8x8xf32>, %i: index, %a: i32, %t: tensor<?xf32>) {
    %0 = memref.cast %m : memref<4x?xf32> to memref<?x?xf32>
    %1 = memref.memory_space_cast %m : memref<4x?xf32> to memref<4x?xf32, 1>
    %2 = memref.load %m[%i, %i] : memref<4x?xf32>
    memref.store %2, %m[%i, %i] : memref<4x?xf32>
    %3 = memref.alloca(%i) {alignment = 8 : i64} : memref<4x?xf32>
    memref.copy %m, %3 : memref<4x?xf32> to memref<4x?xf32>
    memref.assume_alignment %m, 16 : memref<4x?xf32>
    %4 = memref.subview %s[%i, 1] [1, 4] [1, 1] : memref<8x8xf32> to memref<4xf32, strided<[1], offset: ?>>
    %5 = memref.reinterpret_cast %m to offset: [0], sizes: [%i], strides: [1] : memref<4x?xf32> to memref<?xf32>
    %6 = memref.get_global @table : memref<2xi32>
    %7 = affine.load %s[%i, %i + 1] : memref<8x8xf32>
    %8 = tensor.extract %t[%i] : tensor<?xf32>
    %9 = llvm.alloca %a x i32 : (i32) -> !llvm.ptr
    %10 = llvm.getelementptr inbounds %9[%a, 1] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.array<4 x i32>
    %11 = llvm.load volatile %10 {alignment = 4 : i64} : !llvm.ptr -> i32
    llvm.store %11, %10 atomic release {alignment = 4 : i64} : i32, !llvm.ptr
    %12 = llvm.add %a, %a overflow<nsw> : i32
    %13 = llvm.icmp "slt" %a, %12 : i32
    %14 = llvm.bitcast %a : i32 to vector<2xf16>
    %15 = llvm.extractelement %14[%a : i32] : vector<2xf16>
    %16 = llvm.mlir.constant(1 : i32) : i32
    return
  }
}
