// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!vf32 = !pto.vreg<64xf32>
!vi32 = !pto.vreg<64xi32>
!vsi32 = !pto.vreg<64xsi32>
!vui16 = !pto.vreg<128xui16>
!b32 = !pto.mask<b32>

func.func @legal(%i32: i32, %f32: f32, %b32: !b32, %vf32: !vf32, %vi32: !vi32, %vui16: !vui16, %index: index) {
  // CHECK: pto.vbr %i32 : i32 -> !pto.vreg<64xsi32>
  %r0 = pto.vbr %i32 : i32 -> !vsi32
  // CHECK: pto.vdup %f32, %b32 : f32, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r1 = pto.vdup %f32, %b32 : f32, !b32 -> !vf32
  // CHECK: pto.vdup %vf32, %b32 {position = "HIGHEST"} : !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r2 = pto.vdup %vf32, %b32 {position = "HIGHEST"} : !vf32, !b32 -> !vf32
  // CHECK: pto.vci %i32 {order = "DESC"} : i32 -> !pto.vreg<64xi32>
  %r3 = pto.vci %i32 {order = "DESC"} : i32 -> !vi32
  // CHECK: pto.vcmp %vf32, %vf32, %b32, "lt" : !pto.vreg<64xf32>, !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.mask<b32>
  %r4 = pto.vcmp %vf32, %vf32, %b32, "lt" : !vf32, !vf32, !b32 -> !b32
  // CHECK: pto.vcmps %vf32, %f32, %b32, "ge" : !pto.vreg<64xf32>, f32, !pto.mask<b32> -> !pto.mask<b32>
  %r5 = pto.vcmps %vf32, %f32, %b32, "ge" : !vf32, f32, !b32 -> !b32
  // CHECK: pto.vsel %vf32, %vf32, %b32 : !pto.vreg<64xf32>, !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r6 = pto.vsel %vf32, %vf32, %b32 : !vf32, !vf32, !b32 -> !vf32
  // CHECK: pto.vselr %vf32, %vi32 : !pto.vreg<64xf32>, !pto.vreg<64xi32> -> !pto.vreg<64xf32>
  %r7 = pto.vselr %vf32, %vi32 : !vf32, !vi32 -> !vf32
  // CHECK: pto.vselrv2 %vf32, %vi32 : !pto.vreg<64xf32>, !pto.vreg<64xi32> -> !pto.vreg<64xf32>
  %r8 = pto.vselrv2 %vf32, %vi32 : !vf32, !vi32 -> !vf32
  // CHECK: pto.vsqz %vi32, %b32 : !pto.vreg<64xi32>, !pto.mask<b32> -> !pto.vreg<64xi32>
  %r9 = pto.vsqz %vi32, %b32 : !vi32, !b32 -> !vi32
  // CHECK: pto.vusqz %vi32, %b32 : !pto.vreg<64xi32>, !pto.mask<b32> -> !pto.vreg<64xi32>
  %r10 = pto.vusqz %vi32, %b32 : !vi32, !b32 -> !vi32
  // CHECK: pto.vintlv %vf32, %vf32 : !pto.vreg<64xf32>, !pto.vreg<64xf32> -> !pto.vreg<64xf32>, !pto.vreg<64xf32>
  %r11:2 = pto.vintlv %vf32, %vf32 : !vf32, !vf32 -> !vf32, !vf32
  // CHECK: pto.vdintlv %vf32, %vf32 : !pto.vreg<64xf32>, !pto.vreg<64xf32> -> !pto.vreg<64xf32>, !pto.vreg<64xf32>
  %r12:2 = pto.vdintlv %vf32, %vf32 : !vf32, !vf32 -> !vf32, !vf32
  // CHECK: pto.vintlvv2 %vf32, %vf32, "HIGHER" : !pto.vreg<64xf32>, !pto.vreg<64xf32> -> !pto.vreg<64xf32>
  %r13 = pto.vintlvv2 %vf32, %vf32, "HIGHER" : !vf32, !vf32 -> !vf32
  // CHECK: pto.vdintlvv2 %vf32, %vf32, "HIGHER" : !pto.vreg<64xf32>, !pto.vreg<64xf32> -> !pto.vreg<64xf32>
  %r14 = pto.vdintlvv2 %vf32, %vf32, "HIGHER" : !vf32, !vf32 -> !vf32
  // CHECK: pto.vpack %vi32, "LOWER" : !pto.vreg<64xi32> -> !pto.vreg<128xui16>
  %r15 = pto.vpack %vi32, "LOWER" : !vi32 -> !vui16
  // CHECK: pto.vsunpack %vui16, %index : !pto.vreg<128xui16> -> !pto.vreg<64xi32>
  %r16 = pto.vsunpack %vui16, %index : !vui16 -> !vi32
  // CHECK: pto.vzunpack %vui16, %index : !pto.vreg<128xui16> -> !pto.vreg<64xi32>
  %r17 = pto.vzunpack %vui16, %index : !vui16 -> !vi32
  return
}

// -----

!vf32 = !pto.vreg<64xf32>

func.func @refused(%f16: f16) {
  // expected-error @+1 {{when value is not a signless integer as wide as the lanes, value's element type (f16) must be equal}}
  %r = pto.vbr %f16 : f16 -> !vf32
  return
}

// -----

!vf32 = !pto.vreg<64xf32>
!b32 = !pto.mask<b32>

func.func @refused(%f32: f32, %b32: !b32) {
  // expected-error @+1 {{when input is not a vector register, position must not be given}}
  %r = pto.vdup %f32, %b32 {position = "LOWEST"} : f32, !b32 -> !vf32
  return
}

// -----

!vf32 = !pto.vreg<64xf32>
!b32 = !pto.mask<b32>

func.func @refused(%vf32: !vf32, %b32: !b32) {
  // expected-error @+1 {{cmp_mode must be eq, ne, lt, le, gt or ge, but it is less}}
  %r = pto.vcmp %vf32, %vf32, %b32, "less" : !vf32, !vf32, !b32 -> !b32
  return
}

// -----

!vf32 = !pto.vreg<64xf32>
!vui16 = !pto.vreg<128xui16>

func.func @refused(%vf32: !vf32, %vui16: !vui16) {
  // expected-error @+1 {{src1's element width in bits (16) must be equal to src0's element width in bits (32)}}
  %r = pto.vselr %vf32, %vui16 : !vf32, !vui16 -> !vf32
  return
}

// -----

!vi32 = !pto.vreg<64xi32>
!vui8 = !pto.vreg<256xui8>

func.func @refused(%vi32: !vi32) {
  // expected-error @+1 {{the element types of src and result must be one of (i32/si32/ui32, ui16), (i16/si16/ui16, ui8), but}}
  %r = pto.vpack %vi32, "LOWER" : !vi32 -> !vui8
  return
}

// -----

!vi32 = !pto.vreg<64xi32>
!vui8 = !pto.vreg<256xui8>

func.func @refused(%vui8: !vui8, %index: index) {
  // expected-error @+1 {{result's element width in bits (32) must be equal to (src's element width in bits * 2) (16)}}
  %r = pto.vzunpack %vui8, %index : !vui8 -> !vi32
  return
}

// -----

func.func @refused(%f32: f32) {
  // expected-error @+1 {{a vector register has 2048 bits, but 32 lanes of f32 take 1024}}
  %r = pto.vbr %f32 : f32 -> !pto.vreg<32xf32>
  return
}

// -----

func.func @refused(%index: index) {
  // expected-error @+1 {{a vector register holds integers or floats, not index}}
  %r = pto.vbr %index : index -> !pto.vreg<32xindex>
  return
}

// -----

func.func @refused(%f32: f32) {
  // expected-error @+1 {{expected a lane count and an element type, as in 64xf32}}
  %r = pto.vbr %f32 : f32 -> !pto.vreg<?xf32>
  return
}
