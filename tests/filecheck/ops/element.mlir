// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!f32 = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.partition_tensor_view<16x64xf32>
!mat = !pto.tile_buf<mat, 16x64xf32>
module attributes {pto.target_arch = "a3"} {
  func.func @legal_on_a3(%f32: !f32, %at: index, %x: f32, %view: !view, %mat: !mat) {
    // CHECK: %value = pto.tgetval ins(%f32, %at : {{.*}}) outs : f32
    %value = pto.tgetval ins(%f32, %at : !f32, index) outs : f32
    // CHECK: pto.tsetval ins(%at, %x : {{.*}}) outs(%f32 : {{.*}})
    pto.tsetval ins(%at, %x : index, f32) outs(%f32 : !f32)
    // CHECK: pto.tprint ins(%f32 : {{.*}})
    pto.tprint ins(%f32 : !f32)
    // CHECK: pto.tprint ins(%view : {{.*}}) {printFormat = #pto<print_format width8_precision2>}
    pto.tprint ins(%view : !view) {printFormat = #pto<print_format width8_precision2>}
    // CHECK: pto.tprint ins(%mat, %view : {{.*}})
    pto.tprint ins(%mat, %view : !mat, !view)
    // CHECK: pto.print ins("x = %f", %x : {{.*}})
    pto.print ins("x = %f", %x : f32)
    return
  }
}

// -----

!f32 = !pto.tile_buf<vec, 16x64xf32>
!tensor = tensor<16xf16>
!bf16 = !pto.tile_buf<vec, 16x64xbf16>
!acc = !pto.tile_buf<acc, 16x64xf32>
!view = !pto.partition_tensor_view<16x64xf32>
!f16 = !pto.tile_buf<vec, 16x64xf16>
module attributes {pto.target_arch = "a3"} {
  func.func @refused_on_a3(%f32: !f32, %at: index, %x: f32, %tensor: !tensor, %bf16: !bf16, %acc: !acc, %view: !view,
      %f16: !f16) {
    // expected-error @+1 {{dst's element type (f16) must be equal to src's element type (f32)}}
    %value = pto.tgetval ins(%f32, %at : !f32, index) outs : f16
    // expected-error @+1 {{when dst is a ranked tensor, val's element type (f32) must be equal to dst's element type (f16)}}
    pto.tsetval ins(%at, %x : index, f32) outs(%tensor : !tensor)
    // expected-error @+1 {{when src is a tile, src's element type must be i8/si8/ui8, i16/si16/ui16, i32/si32/ui32, f16 or f32}}
    pto.tprint ins(%bf16 : !bf16)
    // expected-error @+1 {{when tmp is not given, src's memory space must be vec}}
    pto.tprint ins(%acc : !acc)
    // expected-error @+1 {{when src is not a tile, tmp must not be given}}
    pto.tprint ins(%view, %view : !view, !view)
    // expected-error @+1 {{tmp's element type (f32) must be equal to src's element type (f16)}}
    pto.tprint ins(%f16, %view : !f16, !view)
    return
  }
}

// -----

!mat = !pto.tile_buf<mat, 16x64xf32>
!view = !pto.partition_tensor_view<16x64xf32>
module attributes {pto.target_arch = "a5"} {
  func.func @refused_on_a5(%mat: !mat, %view: !view) {
    // expected-error @+1 {{src's memory space must be vec or acc}}
    pto.tprint ins(%mat, %view : !mat, !view)
    return
  }
}

// -----

!mat = !pto.tile_buf<mat, 16x64xf32>
!tensor = !pto.tensor_view<16x64xf32>
!view = !pto.partition_tensor_view<16x64xf32>
func.func @through_a_column_major_view(%mat: !mat, %gm: !pto.ptr<f32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %tensor = pto.make_tensor_view %gm, shape = [%c16, %c64], strides = [%c1, %c16] : !tensor
  %view = pto.partition_view %tensor, offsets = [%c0, %c0], sizes = [%c16, %c64] : !tensor -> !view
  // expected-error @+1 {{tmp's layout must be nd}}
  pto.tprint ins(%mat, %view : !mat, !view)
  return
}
