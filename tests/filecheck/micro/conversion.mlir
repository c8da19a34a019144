// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!vf32 = !pto.vreg<64xf32>
!vf16 = !pto.vreg<128xf16>
!vi32 = !pto.vreg<64xi32>
!vui8 = !pto.vreg<256xui8>
!vfp8 = !pto.vreg<256xf8E4M3FN>
!b8 = !pto.mask<b8>
!b32 = !pto.mask<b32>

func.func @legal(%vf32: !vf32, %b32: !b32, %vfp8: !vfp8, %b8: !b8, %vi32: !vi32, %f32: f32) {
  // CHECK: pto.vcvt %vf32, %b32 {part = "EVEN", rnd = "R", sat = "SAT"} : !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<128xf16>
  %r0 = pto.vcvt %vf32, %b32 {part = "EVEN", rnd = "R", sat = "SAT"} : !vf32, !b32 -> !vf16
  // CHECK: pto.vcvt %vfp8, %b8 {part = "P3"} : !pto.vreg<256xf8E4M3FN>, !pto.mask<b8> -> !pto.vreg<64xf32>
  %r1 = pto.vcvt %vfp8, %b8 {part = "P3"} : !vfp8, !b8 -> !vf32
  // CHECK: pto.vcvt %vi32, %b32 {rnd = "Z"} : !pto.vreg<64xi32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r2 = pto.vcvt %vi32, %b32 {rnd = "Z"} : !vi32, !b32 -> !vf32
  // CHECK: {part = "ODD", rnd = "O", sat = "NOSAT"}
  %r3 = pto.vcvt %vf32, %b32 {part = "PART_ODD", round_mode = "ROUND_O", sat = "RS_DISABLE"} : !vf32, !b32 -> !vf16
  // CHECK: "pto.vcvt"(%vi32, %b32) <{rnd = "ROUND_Z"}> : (!pto.vreg<64xi32>, !pto.mask<b32>) -> !pto.vreg<64xf32>
  %r4 = "pto.vcvt"(%vi32, %b32) <{rnd = "ROUND_Z"}> : (!vi32, !b32) -> !vf32
  // CHECK: pto.vtrc %vf32, %b32, "F" : !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r5 = pto.vtrc %vf32, %b32, "F" : !vf32, !b32 -> !vf32
  // CHECK: pto.vtrc %vf32, %b32, "C"
  %r6 = pto.vtrc %vf32, %b32, ROUND_C : !vf32, !b32 -> !vf32
  // CHECK: pto.vmulscvt %vf32, %f32, %b32, "A", "EVEN" : !pto.vreg<64xf32>, f32, !pto.mask<b32> -> !pto.vreg<128xf16>
  %r7 = pto.vmulscvt %vf32, %f32, %b32, "A", "EVEN" : !vf32, f32, !b32 -> !vf16
  // CHECK: pto.vaddreluconv %vf32, %vf32 : !pto.vreg<64xf32>, !pto.vreg<64xf32> -> !pto.vreg<128xf16>
  %r8 = pto.vaddreluconv %vf32, %vf32 : !vf32, !vf32 -> !vf16
  // CHECK: pto.vmulconv %vf32, %vf32 : !pto.vreg<64xf32>, !pto.vreg<64xf32> -> !pto.vreg<128xf16>
  %r9 = pto.vmulconv %vf32, %vf32 : !vf32, !vf32 -> !vf16
  // CHECK: pto.vbitcast %vf32 : !pto.vreg<64xf32> -> !pto.vreg<256xui8>
  %r10 = pto.vbitcast %vf32 : !vf32 -> !vui8
  return
}

// -----

!vf32 = !pto.vreg<64xf32>
!vui8 = !pto.vreg<256xui8>
!b32 = !pto.mask<b32>

func.func @refused(%vf32: !vf32, %b32: !b32) {
  // expected-error @+1 {{when input's element type is f32, result's element type must be f16, bf16, i16, si16, i32, si32,}}
  %r = pto.vcvt %vf32, %b32 : !vf32, !b32 -> !vui8
  return
}

// -----

!vf32 = !pto.vreg<64xf32>
!vi32 = !pto.vreg<64xi32>
!b32 = !pto.mask<b32>

func.func @refused(%vi32: !vi32, %b32: !b32) {
  // expected-error @+1 {{when input's element type is i32 or si32, when result's element type is f32, rnd must be given}}
  %r = pto.vcvt %vi32, %b32 : !vi32, !b32 -> !vf32
  return
}

// -----

!vf32 = !pto.vreg<64xf32>
!vi32 = !pto.vreg<64xi32>
!b32 = !pto.mask<b32>

func.func @refused(%vi32: !vi32, %b32: !b32) {
  // expected-error @+1 {{when input's element type is i32 or si32, when result's element type is f32, sat must not be given}}
  %r = pto.vcvt %vi32, %b32 {rnd = "R", sat = "SAT"} : !vi32, !b32 -> !vf32
  return
}

// -----

!vf32 = !pto.vreg<64xf32>
!vfp8 = !pto.vreg<256xf8E4M3FN>
!b32 = !pto.mask<b32>

func.func @refused(%vf32: !vf32, %b32: !b32) {
  // expected-error @+1 {{when input's element type is f32, when result's element type is an fp8, rnd must be R, A, H or Z,}}
  %r = pto.vcvt %vf32, %b32 {part = "P0", rnd = "F", sat = "SAT"} : !vf32, !b32 -> !vfp8
  return
}

// -----

!vf32 = !pto.vreg<64xf32>
!vfp8 = !pto.vreg<256xf8E4M3FN>
!b8 = !pto.mask<b8>

func.func @refused(%vfp8: !vfp8, %b8: !b8) {
  // expected-error @+1 {{when one element type is four times as wide as the other, part must be P0, P1, P2 or P3, but it is}}
  %r = pto.vcvt %vfp8, %b8 {part = "EVEN"} : !vfp8, !b8 -> !vf32
  return
}

// -----

!vf32 = !pto.vreg<64xf32>
!vf16 = !pto.vreg<128xf16>
!b32 = !pto.mask<b32>

func.func @refused(%vf16: !vf16, %b32: !b32) {
  // expected-error @+1 {{mask's lane width in bits (32) must be equal to min(input's element width in bits, 32) (16)}}
  %r = pto.vcvt %vf16, %b32 {part = "EVEN"} : !vf16, !b32 -> !vf32
  return
}

// -----

!vf32 = !pto.vreg<64xf32>
!vi32 = !pto.vreg<64xi32>
!b32 = !pto.mask<b32>

func.func @refused(%vi32: !vi32, %b32: !b32) {
  // expected-error @+1 {{rnd is given twice}}
  %r = pto.vcvt %vi32, %b32 {rnd = "R", round_mode = "R"} : !vi32, !b32 -> !vf32
  return
}

// -----

!vf32 = !pto.vreg<64xf32>
!b32 = !pto.mask<b32>

func.func @refused(%vf32: !vf32, %b32: !b32) {
  // expected-error @+1 {{round_mode must be R, A, F, C or Z, but it is O}}
  %r = pto.vtrc %vf32, %b32, "O" : !vf32, !b32 -> !vf32
  return
}

// -----

!vf32 = !pto.vreg<64xf32>

func.func @refused(%vf32: !vf32) {
  // expected-error @+1 {{result's element type must be an integer or a float, but it is !pto.hif8}}
  %r = pto.vmulconv %vf32, %vf32 : !vf32, !vf32 -> !pto.vreg<256x!pto.hif8>
  return
}
