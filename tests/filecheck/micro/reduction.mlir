// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!vf32 = !pto.vreg<64xf32>
!vui16 = !pto.vreg<128xui16>
!vui8 = !pto.vreg<256xui8>
!b8 = !pto.mask<b8>
!b32 = !pto.mask<b32>

func.func @legal(%vui8: !vui8, %b8: !b8, %vf32: !vf32, %b32: !b32, %vui16: !vui16, %i32: i32) {
  // CHECK: pto.vcadd %vui8, %b8 : !pto.vreg<256xui8>, !pto.mask<b8> -> !pto.vreg<128xui16>
  %r0 = pto.vcadd %vui8, %b8 : !vui8, !b8 -> !vui16
  // CHECK: pto.vcadd %vf32, %b32 : !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r1 = pto.vcadd %vf32, %b32 : !vf32, !b32 -> !vf32
  // CHECK: pto.vcmax %vf32, %b32 : !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r2 = pto.vcmax %vf32, %b32 : !vf32, !b32 -> !vf32
  // CHECK: pto.vcmin %vf32, %b32 : !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r3 = pto.vcmin %vf32, %b32 : !vf32, !b32 -> !vf32
  // CHECK: pto.vcpadd %vf32, %b32 : !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r4 = pto.vcpadd %vf32, %b32 : !vf32, !b32 -> !vf32
  // CHECK: pto.vcgadd %vf32, %b32 : !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r5 = pto.vcgadd %vf32, %b32 : !vf32, !b32 -> !vf32
  // CHECK: pto.vcgmax %vf32, %b32 : !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r6 = pto.vcgmax %vf32, %b32 : !vf32, !b32 -> !vf32
  // CHECK: pto.vcgmin %vf32, %b32 : !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r7 = pto.vcgmin %vf32, %b32 : !vf32, !b32 -> !vf32
  // CHECK: pto.vcbmax %vf32, %b32 : !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>, !pto.mask<b32>
  %r8:2 = pto.vcbmax %vf32, %b32 : !vf32, !b32 -> !vf32, !b32
  // CHECK: pto.vcbmin %vf32, %b32 : !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>, !pto.mask<b32>
  %r9:2 = pto.vcbmin %vf32, %b32 : !vf32, !b32 -> !vf32, !b32
  // CHECK: pto.dhistv2 %vui16, %vui8, %b8, %i32 : !pto.vreg<128xui16>, !pto.vreg<256xui8>, !pto.mask<b8>, i32 -> !pto.vreg<128xui16>
  %r10 = pto.dhistv2 %vui16, %vui8, %b8, %i32 : !vui16, !vui8, !b8, i32 -> !vui16
  // CHECK: pto.chistv2 %vui16, %vui8, %b8, %i32 : !pto.vreg<128xui16>, !pto.vreg<256xui8>, !pto.mask<b8>, i32 -> !pto.vreg<128xui16>
  %r11 = pto.chistv2 %vui16, %vui8, %b8, %i32 : !vui16, !vui8, !b8, i32 -> !vui16
  return
}

// -----

!vui8 = !pto.vreg<256xui8>
!b8 = !pto.mask<b8>

func.func @refused(%vui8: !vui8, %b8: !b8) {
  // expected-error @+1 {{result's element type (ui8) must be equal to the type of a sum of input's lanes (ui16)}}
  %r = pto.vcadd %vui8, %b8 : !vui8, !b8 -> !vui8
  return
}

// -----

!vi32 = !pto.vreg<64xi32>
!b32 = !pto.mask<b32>

func.func @refused(%vi32: !vi32, %b32: !b32) {
  // expected-error @+1 {{input's element type must be f16 or f32, but it is i32}}
  %r = pto.vcpadd %vi32, %b32 : !vi32, !b32 -> !vi32
  return
}

// -----

!vf32 = !pto.vreg<64xf32>
!b16 = !pto.mask<b16>
!b32 = !pto.mask<b32>

func.func @refused(%vf32: !vf32, %b32: !b32) {
  // expected-error @+1 {{predicate (!pto.mask<b16>) must be equal to mask (!pto.mask<b32>)}}
  %r:2 = pto.vcbmax %vf32, %b32 : !vf32, !b32 -> !vf32, !b16
  return
}

// -----

!vui16 = !pto.vreg<128xui16>
!vui8 = !pto.vreg<256xui8>
!b16 = !pto.mask<b16>

func.func @refused(%vui16: !vui16, %vui8: !vui8, %b16: !b16, %i32: i32) {
  // expected-error @+1 {{mask must be !pto.mask<b8>, but it is !pto.mask<b16>}}
  %r = pto.dhistv2 %vui16, %vui8, %b16, %i32 : !vui16, !vui8, !b16, i32 -> !vui16
  return
}
