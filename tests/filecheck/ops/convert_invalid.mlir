// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics

!single = !pto.tile_buf<vec, 16x64xf32>
!short = !pto.tile_buf<vec, 16x64xi16>
!narrow = !pto.tile_buf<vec, 16x32xf16>
!fp8 = !pto.tile_buf<vec, 16x64xf8E5M2>
!small = !pto.tile_buf<vec, 1x32xi8>

module attributes {pto.target_arch = "a3"} {
  func.func @a3(
      %single: !single, %short: !short, %narrow: !narrow, %fp8: !fp8, %small: !small) {
    // expected-error @+1 {{dst's shape (16x32)}}
    pto.tcvt ins(%single : !single) outs(%narrow : !narrow)
    // expected-error @+1 {{must not be a low-precision float}}
    pto.tcvt ins(%single : !single) outs(%fp8 : !fp8)
    // expected-error @+1 {{the scratch that this conversion uses (256)}}
    pto.tcvt ins(%single, %small : !single, !small) outs(%short : !short)
    return
  }
}

// -----

!half = !pto.tile_buf<vec, 16x64xf16>
!brain = !pto.tile_buf<vec, 16x64xbf16>
!fp8 = !pto.tile_buf<vec, 16x64xf8E5M2>
!wide_fp4 = !pto.tile_buf<vec, 16x64x!pto.f4E2M1x2>

module attributes {pto.target_arch = "a5"} {
  func.func @a5(
      %half: !half, %brain: !brain, %fp8: !fp8, %wide_fp4: !wide_fp4) {
    // expected-error @+1 {{the element types of src}}
    pto.tcvt ins(%half : !half) outs(%fp8 : !fp8)
    // expected-error @+1 {{src's column count (64)}}
    pto.tcvt ins(%brain : !brain) outs(%wide_fp4 : !wide_fp4)
    return
  }
}
