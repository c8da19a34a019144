// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics

!src = !pto.tile_buf<vec, 64x64xf32>
!half = !pto.tile_buf<vec, 64x64xf16>
!bytes = !pto.tile_buf<vec, 64x64xi8>
!column = !pto.tile_buf<vec, 64x1xf32, blayout=col_major>
!row = !pto.tile_buf<vec, 1x64xf32>

module attributes {pto.target_arch = "a3"} {
  func.func @a3(
      %src: !src, %half: !half, %bytes: !bytes, %column: !column, %row: !row) {
    // expected-error @+1 {{offset must be given}}
    pto.tquant ins(%src, %column : !src, !column) outs(%bytes : !bytes) {quant_type = #pto<quant_type INT8_ASYM>}
    // expected-error @+1 {{fp's blayout must be col_major}}
    pto.tquant ins(%src, %row : !src, !row) outs(%bytes : !bytes) {quant_type = #pto<quant_type INT8_SYM>}
    // expected-error @+1 {{tmp's shape (1x64)}}
    pto.tquant ins(%src, %column : !src, !column) outs(%bytes, %row : !bytes, !row) {quant_type = #pto<quant_type INT8_SYM>}
    // expected-error @+1 {{dst's element type must be f32}}
    pto.tdequant ins(%bytes, %column, %column : !bytes, !column, !column) outs(%half : !half)
    return
  }
}

// -----

!src = !pto.tile_buf<vec, 64x64xf32>
!half = !pto.tile_buf<vec, 64x64xf16>
!bytes = !pto.tile_buf<vec, 64x64xi8>
!exp = !pto.tile_buf<vec, 64x2xui8>
!max = !pto.tile_buf<vec, 64x2xf32>
!scaling = !pto.tile_buf<vec, 64x2xf32>
!flat_exp = !pto.tile_buf<vec, 1x128xui8>
!flat_max = !pto.tile_buf<vec, 1x128xf16>
!flat_scaling = !pto.tile_buf<vec, 1x128xf16>
!down_exp = !pto.tile_buf<vec, 2x64xui8>
!tight = !pto.tile_buf<vec, 1x128xf32>
!zz_exp = !pto.tile_buf<vec, 1x128xui8>

module attributes {pto.target_arch = "a5"} {
  func.func @a5(
      %src: !src, %half: !half, %bytes: !bytes, %exp: !exp, %max: !max, %scaling: !scaling,
      %flat_exp: !flat_exp, %flat_max: !flat_max, %flat_scaling: !flat_scaling, %down_exp: !down_exp,
      %tight: !tight, %zz_exp: !zz_exp) {
    // expected-error @+1 {{must be MXFP8 or MXFP4_E2M1}}
    pto.tquant.mx ins(%src : !src) outs(%bytes, %exp, %max, %scaling : !bytes, !exp, !max, !scaling) {quant_type = #pto<quant_type INT8_SYM>}
    // expected-error @+1 {{exp's valid row count (2)}}
    pto.tquant.mx ins(%src : !src) outs(%bytes, %down_exp, %max, %scaling : !bytes, !down_exp, !max, !scaling) {grpAxis = #pto<mx_group_axis axis1>, interleave = false, quantScaleAlg = #pto<quant_scale_alg ocp>, quant_type = #pto<quant_type MXFP8>}
    // expected-error @+1 {{scaling's element count (128)}}
    pto.tquant.mx ins(%src : !src) outs(%bytes, %flat_exp, %max, %tight : !bytes, !flat_exp, !max, !tight) {grpAxis = #pto<mx_group_axis axis1>, interleave = false, quantScaleAlg = #pto<quant_scale_alg ocp>, quant_type = #pto<quant_type MXFP8>}
    // expected-error @+1 {{interleave must not be true}}
    pto.tquant.mx ins(%src : !src) outs(%bytes, %exp, %max, %scaling : !bytes, !exp, !max, !scaling) {grpAxis = #pto<mx_group_axis axis1>, interleave = true, quantScaleAlg = #pto<quant_scale_alg ocp>, quant_type = #pto<quant_type MXFP8>}
    // expected-error @+1 {{quantScaleAlg must be ocp}}
    pto.tquant.mx ins(%half : !half) outs(%bytes, %flat_exp, %flat_max, %flat_scaling : !bytes, !flat_exp, !flat_max, !flat_scaling) {grpAxis = #pto<mx_group_axis axis1>, interleave = false, quantScaleAlg = #pto<quant_scale_alg nv>, quant_type = #pto<quant_type MXFP8>}
    // expected-error @+1 {{storeMode must be given}}
    pto.tquant.mx ins(%src : !src) outs(%bytes, %exp, %max, %scaling, %zz_exp : !bytes, !exp, !max, !scaling, !zz_exp) {grpAxis = #pto<mx_group_axis axis1>, interleave = false, quantScaleAlg = #pto<quant_scale_alg ocp>, quant_type = #pto<quant_type MXFP8>}
    return
  }
}
