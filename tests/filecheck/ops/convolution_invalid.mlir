// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics

!image = !pto.conv_tile_buf<mat, 1x2x4x4x16xf16>
!weights = !pto.conv_tile_buf<mat, 2x2x16x16xf16, layout=#pto.conv_layout<fractal_z>>
!bare = !pto.partition_tensor_view<1x2x4x4x16xf16>
!plain = !pto.partition_tensor_view<1x4x4x32xf16, #pto.conv_layout<nhwc>>
!left = !pto.tile_buf<left, 16x32xf16, slayout=row_major>
!right = !pto.tile_buf<right, 32x16xf16, slayout=col_major>
func.func @a3(%image: !image, %weights: !weights, %bare: !bare, %plain: !plain, %left: !left, %right: !right, %i: index) {
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %far = arith.constant 65536 : index
  // expected-error @below {{config must not be given}}
  %0 = pto.alloc_tile {config = #pto.conv_tile_config<>} : !left
  // expected-error @below {{valid_row must not be given}}
  %1 = pto.alloc_tile valid_row = %i : !image
  // expected-error @below {{config's dst_stride must be 0, but it is 1}}
  %2 = pto.alloc_tile {config = #pto.conv_tile_config<dst_stride=1>} : !image
  // expected-error @below {{config's pad_value (128 : i32) must be a signed integer as wide as}}
  %3 = pto.alloc_tile {config = #pto.conv_tile_config<pad_value=128 : i32>} : !pto.conv_tile_buf<mat, 1x1x4x4x32xi8>
  // expected-error @below {{src's layout must be a #pto.conv_layout}}
  pto.tload ins(%bare : !bare) outs(%image : !image)
  // expected-error @below {{src's layout must be nc1hwc0, but it is nhwc}}
  pto.tload ins(%plain : !plain) outs(%image : !image)
  // expected-error @below {{fmatrixMode must be a_manual or b_manual, but it is a_auto}}
  pto.set_fmatrix %image {fmatrixMode = #pto.fmatrix_mode<a_auto>} : !image
  // expected-error @below {{src's layout must be nc1hwc0 or ndc1hwc0, but it is fractal_z}}
  pto.timg2col %left, %weights : !left, !weights
  // expected-error @below {{dst must be ZZ}}
  pto.timg2col %right, %image : !right, !image
  // expected-error @below {{pos_m must be between 0 and 65535}}
  pto.timg2col %left, %image, pos_m = %far : !left, !image
  // expected-error @below {{src's layout must be fractal_z or fractal_z_3d, but it is nc1hwc0}}
  pto.textract ins(%image, %i, %i : !image, index, index) outs(%right : !right)
  // expected-error @below {{index_col must be a multiple of 16}}
  pto.textract ins(%weights, %i, %c8 : !weights, index, index) outs(%right : !right)
  // expected-error @below {{must be at most src's K (32)}}
  pto.textract ins(%weights, %c16, %i : !weights, index, index) outs(%right : !right)
  // expected-error @below {{src must be a tile}}
  pto.tmov ins(%weights : !weights) outs(%right : !right)
  return
}

// -----

!image = !pto.conv_tile_buf<mat, 1x1x4x4x16xf16>
!wide = !pto.partition_tensor_view<1x16x4x5xf16, #pto.conv_layout<nchw>>
!left = !pto.tile_buf<left, 16x32xf16, slayout=row_major>
!columns = !pto.tensor_view<?x?xf32, #pto.layout<dn>>
module attributes {pto.target_arch = "a5"} {
  func.func @a5(%wide: !wide, %left: !left, %columns: !columns, %p: !pto.ptr<f32>, %i: index) {
    %c128 = arith.constant 128 : index
    %image = pto.alloc_tile {config = #pto.conv_tile_config<filter_h=3, filter_w=3>} : !image
    // expected-error @below {{src's shape[3] (5) must be equal to dst's shape[3] (4)}}
    pto.tload ins(%wide : !wide) outs(%image : !image)
    // expected-error @below {{must be at most the unfolded matrix's column count (144)}}
    pto.timg2col %left, %image, pos_k = %c128 : !left, !image
    // expected-error @below {{the layout in result's type (dn) must be equal to layout (nd)}}
    %0 = pto.make_tensor_view %p, shape = [%i, %i], strides = [%i, %i] {layout = #pto.layout<nd>} : !columns
    // expected-error @below {{the layout in result's type (nd) must be equal to source's layout (dn)}}
    %1 = pto.partition_view %columns, offsets = [%i, %i], sizes = [%i, %i] : !columns -> !pto.partition_tensor_view<?x?xf32, #pto.layout<nd>>
    return
  }
}
