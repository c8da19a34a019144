// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!b8 = !pto.mask<b8>
!b16 = !pto.mask<b16>
!b32 = !pto.mask<b32>

func.func @legal(%i32: i32, %i16: i16, %b8: !b8, %b16: !b16, %b32: !b32) {
  // CHECK: pto.pset_b8 "PAT_ALL" : !pto.mask<b8>
  %r0 = pto.pset_b8 "PAT_ALL" : !b8
  // CHECK: pto.pset_b16 "PAT_ALL" : !pto.mask<b16>
  %r1 = pto.pset_b16 "PAT_ALL" : !b16
  // CHECK: pto.pset_b32 "PAT_ALL" : !pto.mask<b32>
  %r2 = pto.pset_b32 "PAT_ALL" : !b32
  // CHECK: pto.pge_b8 "PAT_VL8" : !pto.mask<b8>
  %r3 = pto.pge_b8 "PAT_VL8" : !b8
  // CHECK: pto.pge_b16 "PAT_VL8" : !pto.mask<b16>
  %r4 = pto.pge_b16 "PAT_VL8" : !b16
  // CHECK: pto.pge_b32 "PAT_VL8" : !pto.mask<b32>
  %r5 = pto.pge_b32 "PAT_VL8" : !b32
  // CHECK: pto.plt_b8 %i32 : i32 -> !pto.mask<b8>, i32
  %r6:2 = pto.plt_b8 %i32 : i32 -> !b8, i32
  // CHECK: pto.plt_b16 %i32 : i32 -> !pto.mask<b16>, i32
  %r7:2 = pto.plt_b16 %i32 : i32 -> !b16, i32
  // CHECK: pto.plt_b32 %i32 : i32 -> !pto.mask<b32>, i32
  %r8:2 = pto.plt_b32 %i32 : i32 -> !b32, i32
  // CHECK: pto.pltm_b8 %i16, %i32 : i16, i32 -> !pto.mask<b8>
  %r9 = pto.pltm_b8 %i16, %i32 : i16, i32 -> !b8
  // CHECK: pto.pltm_b16 %i16, %i32 : i16, i32 -> !pto.mask<b16>
  %r10 = pto.pltm_b16 %i16, %i32 : i16, i32 -> !b16
  // CHECK: pto.pltm_b32 %i16, %i32 : i16, i32 -> !pto.mask<b32>
  %r11 = pto.pltm_b32 %i16, %i32 : i16, i32 -> !b32
  // CHECK: pto.pintlv_b8 %b8, %b8 : !pto.mask<b8>, !pto.mask<b8> -> !pto.mask<b8>, !pto.mask<b8>
  %r12:2 = pto.pintlv_b8 %b8, %b8 : !b8, !b8 -> !b8, !b8
  // CHECK: pto.pintlv_b16 %b16, %b16 : !pto.mask<b16>, !pto.mask<b16> -> !pto.mask<b16>, !pto.mask<b16>
  %r13:2 = pto.pintlv_b16 %b16, %b16 : !b16, !b16 -> !b16, !b16
  // CHECK: pto.pintlv_b32 %b32, %b32 : !pto.mask<b32>, !pto.mask<b32> -> !pto.mask<b32>, !pto.mask<b32>
  %r14:2 = pto.pintlv_b32 %b32, %b32 : !b32, !b32 -> !b32, !b32
  // CHECK: pto.pdintlv_b8 %b8, %b8 : !pto.mask<b8>, !pto.mask<b8> -> !pto.mask<b8>, !pto.mask<b8>
  %r15:2 = pto.pdintlv_b8 %b8, %b8 : !b8, !b8 -> !b8, !b8
  // CHECK: pto.pdintlv_b16 %b16, %b16 : !pto.mask<b16>, !pto.mask<b16> -> !pto.mask<b16>, !pto.mask<b16>
  %r16:2 = pto.pdintlv_b16 %b16, %b16 : !b16, !b16 -> !b16, !b16
  // CHECK: pto.pdintlv_b32 %b32, %b32 : !pto.mask<b32>, !pto.mask<b32> -> !pto.mask<b32>, !pto.mask<b32>
  %r17:2 = pto.pdintlv_b32 %b32, %b32 : !b32, !b32 -> !b32, !b32
  // CHECK: pto.pand %b32, %b32, %b32 : !pto.mask<b32>, !pto.mask<b32>, !pto.mask<b32> -> !pto.mask<b32>
  %r18 = pto.pand %b32, %b32, %b32 : !b32, !b32, !b32 -> !b32
  // CHECK: pto.por %b32, %b32, %b32 : !pto.mask<b32>, !pto.mask<b32>, !pto.mask<b32> -> !pto.mask<b32>
  %r19 = pto.por %b32, %b32, %b32 : !b32, !b32, !b32 -> !b32
  // CHECK: pto.pxor %b32, %b32, %b32 : !pto.mask<b32>, !pto.mask<b32>, !pto.mask<b32> -> !pto.mask<b32>
  %r20 = pto.pxor %b32, %b32, %b32 : !b32, !b32, !b32 -> !b32
  // CHECK: pto.psel %b32, %b32, %b32 : !pto.mask<b32>, !pto.mask<b32>, !pto.mask<b32> -> !pto.mask<b32>
  %r21 = pto.psel %b32, %b32, %b32 : !b32, !b32, !b32 -> !b32
  // CHECK: pto.pnot %b32, %b32 : !pto.mask<b32>, !pto.mask<b32> -> !pto.mask<b32>
  %r22 = pto.pnot %b32, %b32 : !b32, !b32 -> !b32
  // CHECK: pto.pbitcast %b32 : !pto.mask<b32> -> !pto.mask<b8>
  %r23 = pto.pbitcast %b32 : !b32 -> !b8
  // CHECK: pto.ppack %b32, "LOWER" : !pto.mask<b32> -> !pto.mask<b16>
  %r24 = pto.ppack %b32, "LOWER" : !b32 -> !b16
  // CHECK: pto.punpack %b16, "HIGHER" : !pto.mask<b16> -> !pto.mask<b32>
  %r25 = pto.punpack %b16, "HIGHER" : !b16 -> !b32
  return
}

// -----

!b8 = !pto.mask<b8>

func.func @refused() {
  // expected-error @+1 {{pattern must be PAT_ALL, PAT_ALLF, PAT_H, PAT_Q, PAT_M3, PAT_M4, PAT_VL1, PAT_VL2, PAT_VL3,}}
  %r = pto.pset_b8 "PAT_VL5" : !b8
  return
}

// -----

!b16 = !pto.mask<b16>

func.func @refused() {
  // expected-error @+1 {{result must be !pto.mask<b8>, but it is !pto.mask<b16>}}
  %r = pto.pset_b8 "PAT_ALL" : !b16
  return
}

// -----

func.func @refused() {
  // expected-error @+1 {{unknown case 'b64'; expected one of b8, b16, b32}}
  %r = pto.pset_b8 "PAT_ALL" : !pto.mask<b64>
  return
}

// -----

!b8 = !pto.mask<b8>
!b32 = !pto.mask<b32>

func.func @refused(%b32: !b32) {
  // expected-error @+1 {{result's lane width in bits (8) must be between (input's lane width in bits / 2) (16) and input's}}
  %r = pto.ppack %b32, "LOWER" : !b32 -> !b8
  return
}

// -----

!b16 = !pto.mask<b16>
!b32 = !pto.mask<b32>

func.func @refused(%b32: !b32) {
  // expected-error @+1 {{result's lane width in bits (16) must be between input's lane width in bits (32) and (input's lane}}
  %r = pto.punpack %b32, "LOWER" : !b32 -> !b16
  return
}
