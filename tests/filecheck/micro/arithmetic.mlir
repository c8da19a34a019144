// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!vf32 = !pto.vreg<64xf32>
!vf16 = !pto.vreg<128xf16>
!vi32 = !pto.vreg<64xi32>
!vsi32 = !pto.vreg<64xsi32>
!vfp8 = !pto.vreg<256xf8E4M3FN>
!b8 = !pto.mask<b8>
!b16 = !pto.mask<b16>
!b32 = !pto.mask<b32>

func.func @legal(%vf32: !vf32, %b32: !b32, %vi32: !vi32, %vfp8: !vfp8, %b8: !b8, %vsi32: !vsi32, %f32: f32, %i32: i32, %i16: i16, %vf16: !vf16, %f16: f16, %b16: !b16) {
  // CHECK: pto.vabs %vf32, %b32 : !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r0 = pto.vabs %vf32, %b32 : !vf32, !b32 -> !vf32
  // CHECK: pto.vneg %vf32, %b32 : !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r1 = pto.vneg %vf32, %b32 : !vf32, !b32 -> !vf32
  // CHECK: pto.vexp %vf32, %b32 : !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r2 = pto.vexp %vf32, %b32 : !vf32, !b32 -> !vf32
  // CHECK: pto.vln %vf32, %b32 : !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r3 = pto.vln %vf32, %b32 : !vf32, !b32 -> !vf32
  // CHECK: pto.vsqrt %vf32, %b32 : !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r4 = pto.vsqrt %vf32, %b32 : !vf32, !b32 -> !vf32
  // CHECK: pto.vrelu %vf32, %b32 : !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r5 = pto.vrelu %vf32, %b32 : !vf32, !b32 -> !vf32
  // CHECK: pto.vnot %vi32, %b32 : !pto.vreg<64xi32>, !pto.mask<b32> -> !pto.vreg<64xi32>
  %r6 = pto.vnot %vi32, %b32 : !vi32, !b32 -> !vi32
  // CHECK: pto.vadd %vf32, %vf32, %b32 : !pto.vreg<64xf32>, !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r7 = pto.vadd %vf32, %vf32, %b32 : !vf32, !vf32, !b32 -> !vf32
  // CHECK: pto.vsub %vf32, %vf32, %b32 : !pto.vreg<64xf32>, !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r8 = pto.vsub %vf32, %vf32, %b32 : !vf32, !vf32, !b32 -> !vf32
  // CHECK: pto.vmul %vf32, %vf32, %b32 : !pto.vreg<64xf32>, !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r9 = pto.vmul %vf32, %vf32, %b32 : !vf32, !vf32, !b32 -> !vf32
  // CHECK: pto.vdiv %vf32, %vf32, %b32 : !pto.vreg<64xf32>, !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r10 = pto.vdiv %vf32, %vf32, %b32 : !vf32, !vf32, !b32 -> !vf32
  // CHECK: pto.vmax %vf32, %vf32, %b32 : !pto.vreg<64xf32>, !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r11 = pto.vmax %vf32, %vf32, %b32 : !vf32, !vf32, !b32 -> !vf32
  // CHECK: pto.vmin %vf32, %vf32, %b32 : !pto.vreg<64xf32>, !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r12 = pto.vmin %vf32, %vf32, %b32 : !vf32, !vf32, !b32 -> !vf32
  // CHECK: pto.vprelu %vf32, %vf32, %b32 : !pto.vreg<64xf32>, !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r13 = pto.vprelu %vf32, %vf32, %b32 : !vf32, !vf32, !b32 -> !vf32
  // CHECK: pto.vand %vfp8, %vfp8, %b8 : !pto.vreg<256xf8E4M3FN>, !pto.vreg<256xf8E4M3FN>, !pto.mask<b8> -> !pto.vreg<256xf8E4M3FN>
  %r14 = pto.vand %vfp8, %vfp8, %b8 : !vfp8, !vfp8, !b8 -> !vfp8
  // CHECK: pto.vor %vfp8, %vfp8, %b8 : !pto.vreg<256xf8E4M3FN>, !pto.vreg<256xf8E4M3FN>, !pto.mask<b8> -> !pto.vreg<256xf8E4M3FN>
  %r15 = pto.vor %vfp8, %vfp8, %b8 : !vfp8, !vfp8, !b8 -> !vfp8
  // CHECK: pto.vxor %vfp8, %vfp8, %b8 : !pto.vreg<256xf8E4M3FN>, !pto.vreg<256xf8E4M3FN>, !pto.mask<b8> -> !pto.vreg<256xf8E4M3FN>
  %r16 = pto.vxor %vfp8, %vfp8, %b8 : !vfp8, !vfp8, !b8 -> !vfp8
  // CHECK: pto.vshl %vi32, %vsi32, %b32 : !pto.vreg<64xi32>, !pto.vreg<64xsi32>, !pto.mask<b32> -> !pto.vreg<64xi32>
  %r17 = pto.vshl %vi32, %vsi32, %b32 : !vi32, !vsi32, !b32 -> !vi32
  // CHECK: pto.vshr %vi32, %vsi32, %b32 : !pto.vreg<64xi32>, !pto.vreg<64xsi32>, !pto.mask<b32> -> !pto.vreg<64xi32>
  %r18 = pto.vshr %vi32, %vsi32, %b32 : !vi32, !vsi32, !b32 -> !vi32
  // CHECK: pto.vaddc %vi32, %vi32, %b32 : !pto.vreg<64xi32>, !pto.vreg<64xi32>, !pto.mask<b32> -> !pto.vreg<64xi32>, !pto.mask<b32>
  %r19:2 = pto.vaddc %vi32, %vi32, %b32 : !vi32, !vi32, !b32 -> !vi32, !b32
  // CHECK: pto.vsubc %vi32, %vi32, %b32 : !pto.vreg<64xi32>, !pto.vreg<64xi32>, !pto.mask<b32> -> !pto.vreg<64xi32>, !pto.mask<b32>
  %r20:2 = pto.vsubc %vi32, %vi32, %b32 : !vi32, !vi32, !b32 -> !vi32, !b32
  // CHECK: pto.vaddcs %vi32, %vi32, %b32, %b32 : !pto.vreg<64xi32>, !pto.vreg<64xi32>, !pto.mask<b32>, !pto.mask<b32> -> !pto.vreg<64xi32>, !pto.mask<b32>
  %r21:2 = pto.vaddcs %vi32, %vi32, %b32, %b32 : !vi32, !vi32, !b32, !b32 -> !vi32, !b32
  // CHECK: pto.vsubcs %vi32, %vi32, %b32, %b32 : !pto.vreg<64xi32>, !pto.vreg<64xi32>, !pto.mask<b32>, !pto.mask<b32> -> !pto.vreg<64xi32>, !pto.mask<b32>
  %r22:2 = pto.vsubcs %vi32, %vi32, %b32, %b32 : !vi32, !vi32, !b32, !b32 -> !vi32, !b32
  // CHECK: pto.vmull %vi32, %vi32, %b32 : !pto.vreg<64xi32>, !pto.vreg<64xi32>, !pto.mask<b32> -> !pto.vreg<64xi32>, !pto.vreg<64xi32>
  %r23:2 = pto.vmull %vi32, %vi32, %b32 : !vi32, !vi32, !b32 -> !vi32, !vi32
  // CHECK: pto.vadds %vf32, %f32, %b32 : !pto.vreg<64xf32>, f32, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r24 = pto.vadds %vf32, %f32, %b32 : !vf32, f32, !b32 -> !vf32
  // CHECK: pto.vmuls %vf32, %f32, %b32 : !pto.vreg<64xf32>, f32, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r25 = pto.vmuls %vf32, %f32, %b32 : !vf32, f32, !b32 -> !vf32
  // CHECK: pto.vmaxs %vf32, %f32, %b32 : !pto.vreg<64xf32>, f32, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r26 = pto.vmaxs %vf32, %f32, %b32 : !vf32, f32, !b32 -> !vf32
  // CHECK: pto.vmins %vf32, %f32, %b32 : !pto.vreg<64xf32>, f32, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r27 = pto.vmins %vf32, %f32, %b32 : !vf32, f32, !b32 -> !vf32
  // CHECK: pto.vlrelu %vf32, %f32, %b32 : !pto.vreg<64xf32>, f32, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r28 = pto.vlrelu %vf32, %f32, %b32 : !vf32, f32, !b32 -> !vf32
  // CHECK: pto.vadds %vsi32, %i32, %b32 : !pto.vreg<64xsi32>, i32, !pto.mask<b32> -> !pto.vreg<64xsi32>
  %r29 = pto.vadds %vsi32, %i32, %b32 : !vsi32, i32, !b32 -> !vsi32
  // CHECK: pto.vshls %vi32, %i16, %b32 : !pto.vreg<64xi32>, i16, !pto.mask<b32> -> !pto.vreg<64xi32>
  %r30 = pto.vshls %vi32, %i16, %b32 : !vi32, i16, !b32 -> !vi32
  // CHECK: pto.vshrs %vi32, %i16, %b32 : !pto.vreg<64xi32>, i16, !pto.mask<b32> -> !pto.vreg<64xi32>
  %r31 = pto.vshrs %vi32, %i16, %b32 : !vi32, i16, !b32 -> !vi32
  // CHECK: pto.vmula %vf32, %vf32, %vf32, %b32 : !pto.vreg<64xf32>, !pto.vreg<64xf32>, !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r32 = pto.vmula %vf32, %vf32, %vf32, %b32 : !vf32, !vf32, !vf32, !b32 -> !vf32
  // CHECK: pto.vmadd %vf32, %vf32, %vf32, %b32 : !pto.vreg<64xf32>, !pto.vreg<64xf32>, !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r33 = pto.vmadd %vf32, %vf32, %vf32, %b32 : !vf32, !vf32, !vf32, !b32 -> !vf32
  // CHECK: pto.vaxpy %vf16, %vf16, %f16, %b16 : !pto.vreg<128xf16>, !pto.vreg<128xf16>, f16, !pto.mask<b16> -> !pto.vreg<128xf16>
  %r34 = pto.vaxpy %vf16, %vf16, %f16, %b16 : !vf16, !vf16, f16, !b16 -> !vf16
  // CHECK: pto.vexpdif %vf16, %vf16, %b16, "ODD" : !pto.vreg<128xf16>, !pto.vreg<128xf16>, !pto.mask<b16> -> !pto.vreg<64xf32>
  %r35 = pto.vexpdif %vf16, %vf16, %b16, "ODD" : !vf16, !vf16, !b16 -> !vf32
  return
}

// -----

!vf32 = !pto.vreg<64xf32>
!vi32 = !pto.vreg<64xi32>
!b32 = !pto.mask<b32>

func.func @refused(%vf32: !vf32, %vi32: !vi32, %b32: !b32) {
  // expected-error @+1 {{rhs's element type (i32) must be equal to lhs's element type (f32)}}
  %r = pto.vadd %vf32, %vi32, %b32 : !vf32, !vi32, !b32 -> !vf32
  return
}

// -----

!vfp8 = !pto.vreg<256xf8E4M3FN>
!b8 = !pto.mask<b8>

func.func @refused(%vfp8: !vfp8, %b8: !b8) {
  // expected-error @+1 {{lhs's element type must not be a low-precision float, but it is f8E4M3FN}}
  %r = pto.vadd %vfp8, %vfp8, %b8 : !vfp8, !vfp8, !b8 -> !vfp8
  return
}

// -----

!vf32 = !pto.vreg<64xf32>
!b32 = !pto.mask<b32>

func.func @refused(%vf32: !vf32, %f32: f32, %b32: !b32) {
  // expected-error @+1 {{rhs must be a vector register, but it is f32}}
  %r = pto.vadd %vf32, %f32, %b32 : !vf32, f32, !b32 -> !vf32
  return
}

// -----

!vui16 = !pto.vreg<128xui16>
!b16 = !pto.mask<b16>

func.func @refused(%vui16: !vui16, %b16: !b16) {
  // expected-error @+1 {{input's element type must be i32, si32, f16 or f32, but it is ui16}}
  %r = pto.vrelu %vui16, %b16 : !vui16, !b16 -> !vui16
  return
}

// -----

!vi32 = !pto.vreg<64xi32>
!b32 = !pto.mask<b32>

func.func @refused(%vi32: !vi32, %b32: !b32) {
  // expected-error @+1 {{rhs's element type must be a signed integer, but it is i32}}
  %r = pto.vshl %vi32, %vi32, %b32 : !vi32, !vi32, !b32 -> !vi32
  return
}

// -----

!vi32 = !pto.vreg<64xi32>
!b32 = !pto.mask<b32>

func.func @refused(%vi32: !vi32, %si32: si32, %b32: !b32) {
  // expected-error @+1 {{when scalar is not a signless integer as wide as the lanes, scalar's element type (si32) must be}}
  %r = pto.vadds %vi32, %si32, %b32 : !vi32, si32, !b32 -> !vi32
  return
}

// -----

!vf16 = !pto.vreg<128xf16>
!b32 = !pto.mask<b32>

func.func @refused(%vf16: !vf16, %f16: f16, %b32: !b32) {
  // expected-error @+1 {{mask's lane width in bits (32) must be equal to src0's element width in bits (16)}}
  %r = pto.vaxpy %vf16, %vf16, %f16, %b32 : !vf16, !vf16, f16, !b32 -> !vf16
  return
}

// -----

!vf32 = !pto.vreg<64xf32>
!vf16 = !pto.vreg<128xf16>
!b16 = !pto.mask<b16>

func.func @refused(%vf16: !vf16, %b16: !b16) {
  // expected-error @+1 {{part must be EVEN or ODD, but it is PART_ODD}}
  %r = pto.vexpdif %vf16, %vf16, %b16, "PART_ODD" : !vf16, !vf16, !b16 -> !vf32
  return
}
