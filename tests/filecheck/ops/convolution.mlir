// RUN: pto-opt %s --checks ops --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --split-input-file --emit generic | pto-opt - --checks ops --split-input-file | filecheck %s

!image = !pto.conv_tile_buf<mat, 1x2x4x4x16xf16>
!weights = !pto.conv_tile_buf<"mat", 18x2x16x16xf16, valid_shape=9x2x16x16, layout=#pto.conv_layout<fractal_z>, buffer_size=10000>
!blocked = !pto.tensor_view<?x?x?x?x?xf16, #pto.conv_layout<nc1hwc0>>
!window = !pto.partition_tensor_view<1x2x4x4x16xf16, #pto.conv_layout<nc1hwc0>>
!left = !pto.tile_buf<left, 16x32xf16, slayout=row_major>
!right = !pto.tile_buf<right, 32x16xf16, slayout=col_major>
func.func @a3(%view: !blocked, %weights: !weights, %left: !left, %right: !right, %i: index, %addr: i64) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  // CHECK: %image = pto.alloc_tile {config = #pto.conv_tile_config<fmap_h=4, fmap_w=0, pad_list=0x1x0x2, filter_h=1, filter_w=1, dilation_h=1, dilation_w=1, stride_h=1, stride_w=1, pad_value=-1.500000e+00 : f16, channel_size=0, repeat_stride=0, repeat_time=1, repeat_mode=0, dst_stride=0, dst_mposition=0, transpose=true>}
  // CHECK-SAME: : !pto.conv_tile_buf<mat, 1x2x4x4x16xf16, buffer_size=512 : i64, layout=#pto.conv_layout<nc1hwc0>>
  %image = pto.alloc_tile {config = #pto.conv_tile_config<transpose=true, pad_list=0x1x0x2, fmap_h=4, pad_value=-1.5 : f16>} : !image
  // CHECK: %moved = pto.tassign %image, %addr
  %moved = pto.tassign %image, %addr : !image -> !image
  %window = pto.partition_view %view, offsets = [%i, %i, %i, %i, %i], sizes = [%c1, %c2, %c4, %c4, %c16] : !blocked
  // CHECK: pto.tload ins(%window : !pto.partition_tensor_view<1x2x4x4x16xf16, #pto.conv_layout<nc1hwc0>>) outs(%image
  pto.tload ins(%window : !window) outs(%image : !image)
  // CHECK: pto.set_fmatrix %image : !pto.conv_tile_buf
  pto.set_fmatrix %image {fmatrixMode = #pto.fmatrix_mode<a_manual>} : !image
  // CHECK: pto.set_img2col_rpt %image {fmatrixMode = #pto.fmatrix_mode<b_manual>} : !pto.conv_tile_buf
  pto.set_img2col_rpt %image {fmatrixMode = #pto.fmatrix_mode<b_manual>} : !image
  // CHECK: pto.set_img2col_padding %image : !pto.conv_tile_buf
  pto.set_img2col_padding %image : !image
  // CHECK: pto.timg2col %left, %image : !pto.tile_buf
  pto.timg2col %left, %image : !left, !image
  // CHECK: pto.timg2col %left, %image, pos_k = %i : !pto.tile_buf
  pto.timg2col %left, %image, pos_k = %i : !left, !image
  // CHECK: pto.timg2col %left, %image, pos_m = %c1, pos_k = %i {fmatrixMode = #pto.fmatrix_mode<a_auto>} : !pto.tile_buf
  pto.timg2col %left, %image, pos_m = %c1, pos_k = %i {fmatrixMode = #pto.fmatrix_mode<a_auto>} : !left, !image
  // CHECK: pto.textract ins(%weights, %c16, %c16 : !pto.conv_tile_buf<mat, 18x2x16x16xf16, buffer_size=10000 : i64, layout=#pto.conv_layout<fractal_z>, valid_shape=9x2x16x16>, index, index)
  pto.textract ins(%weights, %c16, %c16 : !weights, index, index) outs(%right : !right)
  return
}

// -----

!plain = !pto.partition_tensor_view<1x4x4x20xi16, #pto.conv_layout<nhwc>>
!image = !pto.conv_tile_buf<mat, 1x2x4x4x16xi16>
module attributes {pto.target_arch = "a5"} {
  func.func @a5(%plain: !plain, %image: !image, %p: !pto.ptr<f32>, %i: index) {
    // CHECK: pto.tload ins(%plain : !pto.partition_tensor_view<1x4x4x20xi16, #pto.conv_layout<nhwc>>)
    pto.tload ins(%plain : !plain) outs(%image : !image)
    // CHECK: strides = [%i, %i] : !pto.tensor_view<?x?xf32, #pto.layout<dn>>
    %columns = pto.make_tensor_view %p, shape = [%i, %i], strides = [%i, %i] : !pto.tensor_view<?x?xf32, #pto.layout<dn>>
    return
  }
}
