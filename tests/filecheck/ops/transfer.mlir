// RUN: pto-opt %s --checks ops --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --split-input-file --emit generic | pto-opt --checks ops --split-input-file | filecheck %s

!window = !pto.partition_tensor_view<16x16xf32>
!half_window = !pto.partition_tensor_view<16x16xf16>
!byte_window = !pto.partition_tensor_view<16x16xi8>
!tile = !pto.tile_buf<vec, 16x16xf32>
!mat = !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>
!acc = !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>
!scales = !pto.tile_buf<scaling, 1x16xi64>

module attributes {pto.target_arch = "a3"} {
  func.func @a3(
      %window: !window, %half_window: !half_window, %byte_window: !byte_window, %tile: !tile,
      %mat: !mat, %acc: !acc, %scales: !scales, %scale: i64, %fill: f32, %count: index) {
    // CHECK: pto.tload ins(%window : {{.*}}) outs(%tile : {{.*}})
    pto.tload ins(%window : !window) outs(%tile : !tile)
    // CHECK: pto.tload ins(%window : {{.*}}) outs(%mat : {{.*}}) pad_mode = <PadValue> pad_value = %fill : f32 left_padding_num = %count : index init_out_buffer = true
    pto.tload ins(%window : !window) outs(%mat : !mat) pad_mode = <PadValue> pad_value = %fill : f32 left_padding_num = %count : index init_out_buffer = true
    // CHECK: pto.tprefetch ins(%window : {{.*}}) outs(%tile : {{.*}})
    pto.tprefetch ins(%window : !window) outs(%tile : !tile)
    // CHECK: pto.tstore ins(%tile : {{.*}}) outs(%window : {{.*}}) {atomicType = #pto<atomic_type atomic_add>}
    pto.tstore ins(%tile : !tile) outs(%window : !window) {atomicType = #pto<atomic_type atomic_add>}
    // CHECK: pto.tstore ins(%mat : {{.*}}) outs(%window : {{.*}})
    pto.tstore ins(%mat : !mat) outs(%window : !window)
    // CHECK: pto.tstore ins(%acc : {{.*}}) outs(%half_window : {{.*}}) {reluPreMode = #pto<relu_pre_mode normal_relu>}
    pto.tstore ins(%acc : !acc) outs(%half_window : !half_window) {reluPreMode = #pto<relu_pre_mode normal_relu>}
    // CHECK: pto.tstore ins(%acc : {{.*}} fp %scales : {{.*}}) outs(%byte_window : {{.*}})
    pto.tstore ins(%acc : !acc fp %scales : !scales) outs(%byte_window : !byte_window)
    // CHECK: pto.tstore ins(%acc : {{.*}}, %scale : i64) outs(%byte_window : {{.*}})
    pto.tstore ins(%acc : !acc, %scale : i64) outs(%byte_window : !byte_window)
    return
  }
}

// -----

!half_window = !pto.partition_tensor_view<16x16xf16>
!fp8_window = !pto.partition_tensor_view<16x16xf8E5M2>
!fp8 = !pto.tile_buf<vec, 16x16xf8E5M2>
!acc = !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>

module attributes {pto.target_arch = "a5"} {
  func.func @a5(
      %half_window: !half_window, %fp8_window: !fp8_window, %fp8: !fp8, %acc: !acc, %scale: i64) {
    // CHECK: pto.tload ins(%fp8_window : {{.*}}) outs(%fp8 : {{.*}})
    pto.tload ins(%fp8_window : !fp8_window) outs(%fp8 : !fp8)
    // CHECK: pto.tstore ins(%acc : {{.*}}, %scale : i64) outs(%half_window : {{.*}})
    pto.tstore ins(%acc : !acc, %scale : i64) outs(%half_window : !half_window)
    return
  }
}
