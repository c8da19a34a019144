// RUN: pto-opt %s --checks ops --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --split-input-file --emit generic | pto-opt --checks ops --split-input-file | filecheck %s

!src = !pto.tile_buf<vec, 64x64xf32>
!tmp = !pto.tile_buf<vec, 64x64xf32>
!bytes = !pto.tile_buf<vec, 64x64xi8>
!column = !pto.tile_buf<vec, 64x1xf32, blayout=col_major>

module attributes {pto.target_arch = "a3"} {
  func.func @a3(
      %src: !src, %tmp: !tmp, %bytes: !bytes, %column: !column) {
    // CHECK: pto.tquant ins(%src, %column : {{.*}}) outs(%bytes : {{.*}}) {quant_type = #pto<quant_type INT8_SYM>}
    pto.tquant ins(%src, %column : !src, !column) outs(%bytes : !bytes) {quant_type = #pto<quant_type INT8_SYM>}
    // CHECK: pto.tquant ins(%src, %column, %column : {{.*}}) outs(%bytes, %tmp : {{.*}}) {quant_type = #pto<quant_type INT8_ASYM>}
    pto.tquant ins(%src, %column, %column : !src, !column, !column) outs(%bytes, %tmp : !bytes, !tmp) {quant_type = #pto<quant_type INT8_ASYM>}
    // CHECK: pto.tdequant ins(%bytes, %column, %column : {{.*}}) outs(%src : {{.*}})
    pto.tdequant ins(%bytes, %column, %column : !bytes, !column, !column) outs(%src : !src)
    return
  }
}

// -----

!src = !pto.tile_buf<vec, 64x64xf32>
!half = !pto.tile_buf<vec, 64x64xf16>
!bytes = !pto.tile_buf<vec, 64x64xi8>
!fp4 = !pto.tile_buf<vec, 64x32x!pto.f4E2M1x2>
!row = !pto.tile_buf<vec, 1x64xf32>
!exp = !pto.tile_buf<vec, 64x2xui8>
!max = !pto.tile_buf<vec, 64x2xf32>
!scaling = !pto.tile_buf<vec, 64x2xf32>
!flat_exp = !pto.tile_buf<vec, 1x128xui8>
!flat_max = !pto.tile_buf<vec, 1x128xf16>
!flat_scaling = !pto.tile_buf<vec, 1x128xf16>
!down_exp = !pto.tile_buf<vec, 2x64xui8>
!down_max = !pto.tile_buf<vec, 2x64xf16>
!down_scaling = !pto.tile_buf<vec, 2x64xf16>
!zz_exp = !pto.tile_buf<vec, 1x128xui8>

module attributes {pto.target_arch = "a5"} {
  func.func @a5(
      %src: !src, %half: !half, %bytes: !bytes, %fp4: !fp4, %row: !row, %exp: !exp, %max: !max,
      %scaling: !scaling, %flat_exp: !flat_exp, %flat_max: !flat_max, %flat_scaling: !flat_scaling,
      %down_exp: !down_exp, %down_max: !down_max, %down_scaling: !down_scaling, %zz_exp: !zz_exp) {
    // CHECK: pto.tquant ins(%src, %row : {{.*}}) outs(%bytes : {{.*}}) {quant_type = #pto<quant_type INT8_SYM>}
    pto.tquant ins(%src, %row : !src, !row) outs(%bytes : !bytes) {quant_type = #pto<quant_type INT8_SYM>}
    // CHECK: pto.tquant.mx ins(%src : {{.*}}) outs(%bytes, %exp, %max, %scaling : {{.*}}) {grpAxis = #pto<mx_group_axis axis1>, interleave = false, quantScaleAlg = #pto<quant_scale_alg ocp>, quant_type = #pto<quant_type MXFP8>}
    pto.tquant.mx ins(%src : !src) outs(%bytes, %exp, %max, %scaling : !bytes, !exp, !max, !scaling) {grpAxis = #pto<mx_group_axis axis1>, interleave = false, quantScaleAlg = #pto<quant_scale_alg ocp>, quant_type = #pto<quant_type MXFP8>}
    // CHECK: pto.tquant.mx ins(%half : {{.*}}) outs(%fp4, %flat_exp, %flat_max, %flat_scaling : {{.*}}) {grpAxis = #pto<mx_group_axis axis1>, interleave = false, quantScaleAlg = #pto<quant_scale_alg ocp>, quant_type = #pto<quant_type MXFP4_E2M1>}
    pto.tquant.mx ins(%half : !half) outs(%fp4, %flat_exp, %flat_max, %flat_scaling : !fp4, !flat_exp, !flat_max, !flat_scaling) {grpAxis = #pto<mx_group_axis axis1>, interleave = false, quantScaleAlg = #pto<quant_scale_alg ocp>, quant_type = #pto<quant_type MXFP4_E2M1>}
    // CHECK: pto.tquant.mx ins(%half : {{.*}}) outs(%bytes, %down_exp, %down_max, %down_scaling : {{.*}}) {grpAxis = #pto<mx_group_axis axis0>, interleave = false, quantScaleAlg = #pto<quant_scale_alg ocp>, quant_type = #pto<quant_type MXFP8>}
    pto.tquant.mx ins(%half : !half) outs(%bytes, %down_exp, %down_max, %down_scaling : !bytes, !down_exp, !down_max, !down_scaling) {grpAxis = #pto<mx_group_axis axis0>, interleave = false, quantScaleAlg = #pto<quant_scale_alg ocp>, quant_type = #pto<quant_type MXFP8>}
    // CHECK: pto.tquant.mx ins(%half : {{.*}}) outs(%bytes, %flat_exp, %down_max, %down_scaling : {{.*}}) {grpAxis = #pto<mx_group_axis axis0>, interleave = true, quantScaleAlg = #pto<quant_scale_alg ocp>, quant_type = #pto<quant_type MXFP8>}
    pto.tquant.mx ins(%half : !half) outs(%bytes, %flat_exp, %down_max, %down_scaling : !bytes, !flat_exp, !down_max, !down_scaling) {grpAxis = #pto<mx_group_axis axis0>, interleave = true, quantScaleAlg = #pto<quant_scale_alg ocp>, quant_type = #pto<quant_type MXFP8>}
    // CHECK: pto.tquant.mx ins(%src : {{.*}}) outs(%bytes, %exp, %max, %scaling, %zz_exp : {{.*}}) {grpAxis = #pto<mx_group_axis axis1>, interleave = false, quantScaleAlg = #pto<quant_scale_alg ocp>, quant_type = #pto<quant_type MXFP8>, storeMode = #pto<vec_store_mode nz>}
    pto.tquant.mx ins(%src : !src) outs(%bytes, %exp, %max, %scaling, %zz_exp : !bytes, !exp, !max, !scaling, !zz_exp) {grpAxis = #pto<mx_group_axis axis1>, interleave = false, quantScaleAlg = #pto<quant_scale_alg ocp>, quant_type = #pto<quant_type MXFP8>, storeMode = #pto<vec_store_mode nz>}
    return
  }
}
