// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!f32 = !pto.tile_buf<vec, 16x64xf32>
!i16 = !pto.tile_buf<vec, 16x64xi16>
!row = !pto.tile_buf<vec, 1x64xf32>
!f16 = !pto.tile_buf<vec, 16x64xf16>
!mat = !pto.tile_buf<mat, 16x64xf32>
module attributes {pto.target_arch = "a3"} {
  func.func @legal_on_a3(%f32: !f32, %x: f32, %f32_out: !f32, %i16: !i16, %k: i16, %i16_out: !i16, %f32_tmp: !f32,
      %row: !row, %i16_tmp: !i16, %f16: !f16, %h: f16, %mat: !mat) {
    // CHECK: pto.tadds ins(%f32, %x : {{.*}}) outs(%f32_out : {{.*}})
    pto.tadds ins(%f32, %x : !f32, f32) outs(%f32_out : !f32)
    // CHECK: pto.tsubs ins(%f32, %x : {{.*}}) outs(%f32_out : {{.*}})
    pto.tsubs ins(%f32, %x : !f32, f32) outs(%f32_out : !f32)
    // CHECK: pto.tmuls ins(%f32, %x : {{.*}}) outs(%f32_out : {{.*}})
    pto.tmuls ins(%f32, %x : !f32, f32) outs(%f32_out : !f32)
    // CHECK: pto.tmaxs ins(%f32, %x : {{.*}}) outs(%f32_out : {{.*}})
    pto.tmaxs ins(%f32, %x : !f32, f32) outs(%f32_out : !f32)
    // CHECK: pto.tmins ins(%f32, %x : {{.*}}) outs(%f32_out : {{.*}})
    pto.tmins ins(%f32, %x : !f32, f32) outs(%f32_out : !f32)
    // CHECK: pto.tfmods ins(%f32, %x : {{.*}}) outs(%f32_out : {{.*}})
    pto.tfmods ins(%f32, %x : !f32, f32) outs(%f32_out : !f32)
    // CHECK: pto.trems ins(%f32, %x : {{.*}}) outs(%f32_out : {{.*}})
    pto.trems ins(%f32, %x : !f32, f32) outs(%f32_out : !f32)
    // CHECK: pto.taxpy ins(%f32, %x : {{.*}}) outs(%f32_out : {{.*}})
    pto.taxpy ins(%f32, %x : !f32, f32) outs(%f32_out : !f32)
    // CHECK: pto.tlrelu ins(%f32, %x : {{.*}}) outs(%f32_out : {{.*}})
    pto.tlrelu ins(%f32, %x : !f32, f32) outs(%f32_out : !f32)
    // CHECK: pto.tands ins(%i16, %k : {{.*}}) outs(%i16_out : {{.*}})
    pto.tands ins(%i16, %k : !i16, i16) outs(%i16_out : !i16)
    // CHECK: pto.tors ins(%i16, %k : {{.*}}) outs(%i16_out : {{.*}})
    pto.tors ins(%i16, %k : !i16, i16) outs(%i16_out : !i16)
    // CHECK: pto.txors ins(%i16, %k : {{.*}}) outs(%i16_out : {{.*}})
    pto.txors ins(%i16, %k : !i16, i16) outs(%i16_out : !i16)
    // CHECK: pto.tshls ins(%i16, %k : {{.*}}) outs(%i16_out : {{.*}})
    pto.tshls ins(%i16, %k : !i16, i16) outs(%i16_out : !i16)
    // CHECK: pto.tshrs ins(%i16, %k : {{.*}}) outs(%i16_out : {{.*}})
    pto.tshrs ins(%i16, %k : !i16, i16) outs(%i16_out : !i16)
    // CHECK: pto.taddsc ins(%f32, %x, %f32 : {{.*}}) outs(%f32 : {{.*}})
    pto.taddsc ins(%f32, %x, %f32 : !f32, f32, !f32) outs(%f32 : !f32)
    // CHECK: pto.tsubsc ins(%f32, %x, %f32 : {{.*}}) outs(%f32 : {{.*}})
    pto.tsubsc ins(%f32, %x, %f32 : !f32, f32, !f32) outs(%f32 : !f32)
    // CHECK: pto.tdivs ins(%f32, %x : {{.*}}) outs(%f32 : {{.*}}) {precisionType = #pto<div_precision default>}
    pto.tdivs ins(%f32, %x : !f32, f32) outs(%f32 : !f32) {precisionType = #pto<div_precision default>}
    // CHECK: pto.tdivs ins(%x, %f32 : {{.*}}) outs(%f32 : {{.*}}) {precisionType = #pto<div_precision default>}
    pto.tdivs ins(%x, %f32 : f32, !f32) outs(%f32 : !f32) {precisionType = #pto<div_precision default>}
    // CHECK: pto.tpows ins(%f32, %x, %f32_tmp : {{.*}}) outs(%f32 : {{.*}}) {precisionType = #pto<pow_precision default>}
    pto.tpows ins(%f32, %x, %f32_tmp : !f32, f32, !f32) outs(%f32 : !f32) {precisionType = #pto<pow_precision default>}
    // CHECK: pto.trems ins(%f32, %x, %row : {{.*}}) outs(%f32 : {{.*}})
    pto.trems ins(%f32, %x, %row : !f32, f32, !row) outs(%f32 : !f32)
    // CHECK: pto.txors ins(%i16, %k, %i16_tmp : {{.*}}) outs(%i16_out : {{.*}})
    pto.txors ins(%i16, %k, %i16_tmp : !i16, i16, !i16) outs(%i16_out : !i16)
    // CHECK: pto.taxpy ins(%f16, %h : {{.*}}) outs(%f32 : {{.*}})
    pto.taxpy ins(%f16, %h : !f16, f16) outs(%f32 : !f32)
    // CHECK: pto.texpands ins(%x : {{.*}}) outs(%mat : {{.*}})
    pto.texpands ins(%x : f32) outs(%mat : !mat)
    return
  }
}

// -----

!i32 = !pto.tile_buf<vec, 16x64xi32>
!transposed = !pto.tile_buf<vec, 16x64xf32, blayout=col_major>
module attributes {pto.target_arch = "a5"} {
  func.func @legal_on_a5(%i32: !i32, %n: i32, %i32_out: !i32, %x: f32, %transposed: !transposed) {
    // CHECK: pto.tands ins(%i32, %n : {{.*}}) outs(%i32_out : {{.*}})
    pto.tands ins(%i32, %n : !i32, i32) outs(%i32_out : !i32)
    // CHECK: pto.texpands ins(%x : {{.*}}) outs(%transposed : {{.*}})
    pto.texpands ins(%x : f32) outs(%transposed : !transposed)
    return
  }
}

// -----

!mat = !pto.tile_buf<mat, 16x64xf32>
!f32 = !pto.tile_buf<vec, 16x64xf32>
!half = !pto.tile_buf<vec, 16x64xf32, valid=8x64>
!f16 = !pto.tile_buf<vec, 16x64xf16>
!i16 = !pto.tile_buf<vec, 16x64xi16>
!i32 = !pto.tile_buf<vec, 16x64xi32>
!acc = !pto.tile_buf<acc, 16x64xf32>
!transposed = !pto.tile_buf<vec, 16x64xf32, blayout=col_major>
module attributes {pto.target_arch = "a3"} {
  func.func @refused_on_a3(%mat: !mat, %x: f32, %f32: !f32, %half: !half, %h: f16, %f32_out: !f32, %f16: !f16, %i16: !i16,
      %k: i16, %i32: !i32, %n: i32, %i32_out: !i32, %acc: !acc, %transposed: !transposed) {
    // expected-error @+1 {{src's memory space must be vec}}
    pto.tadds ins(%mat, %x : !mat, f32) outs(%f32 : !f32)
    // expected-error @+1 {{dst's valid shape (16x64) must be equal to src0's valid shape (8x64)}}
    pto.tmuls ins(%half, %x : !half, f32) outs(%f32 : !f32)
    // expected-error @+1 {{when src is a tile, scalar must be an integer or a float}}
    pto.tdivs ins(%f32, %f32 : !f32, !f32) outs(%f32 : !f32)
    // expected-error @+1 {{when src is not a tile, scalar must be a tile}}
    pto.tdivs ins(%x, %x : f32, f32) outs(%f32 : !f32)
    // expected-error @+1 {{scalar's element type (f16) must be equal to src's element type (f32)}}
    pto.tfmods ins(%f32, %h : !f32, f16) outs(%f32_out : !f32)
    // expected-error @+1 {{the element types of src and dst must be one of (f16, f16 | f32), (f32, f32)}}
    pto.taxpy ins(%f32, %x : !f32, f32) outs(%f16 : !f16)
    // expected-error @+1 {{dst must be a different value from src}}
    pto.tands ins(%i16, %k : !i16, i16) outs(%i16 : !i16)
    // expected-error @+1 {{dst's element type must be i8/si8/ui8 or i16/si16/ui16}}
    pto.tors ins(%i32, %n : !i32, i32) outs(%i32_out : !i32)
    %minus = arith.constant -1 : i16
    // expected-error @+1 {{scalar must be at least 0}}
    pto.tshls ins(%i16, %minus : !i16, i16) outs(%i16 : !i16)
    // expected-error @+1 {{dst's memory space must be vec or mat}}
    pto.texpands ins(%x : f32) outs(%acc : !acc)
    // expected-error @+1 {{when dst's memory space is vec, dst's blayout must be row_major}}
    pto.texpands ins(%x : f32) outs(%transposed : !transposed)
    return
  }
}
