// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!vf32 = !pto.vreg<64xf32>
!vi32 = !pto.vreg<64xi32>
!b8 = !pto.mask<b8>
!b32 = !pto.mask<b32>
!memref = memref<64xf32>
!ub = !pto.ptr<f32, ub>
!ub_ui32 = !pto.ptr<ui32, ub>

func.func @legal(%ub: !ub, %index: index, %memref: !memref, %i16: i16, %b32: !b32, %vi32: !vi32, %vf32: !vf32, %b8: !b8, %ub_ui32: !ub_ui32) {
  %at0 = arith.constant 0 : index
  %word1 = arith.constant 1 : i32
  // CHECK: pto.vlds %ub[%index] : !pto.ptr<f32, ub> -> !pto.vreg<64xf32>
  %r0 = pto.vlds %ub[%index] : !ub -> !vf32
  // CHECK: pto.vlds %memref[%index] {dist = "BRC_B32"} : memref<64xf32> -> !pto.vreg<64xf32>, memref<64xf32>
  %r1:2 = pto.vlds %memref[%index] {dist = "BRC_B32"} : !memref -> !vf32, !memref
  // CHECK: pto.vldsx2 %ub[%index], "DINTLV_B32" : !pto.ptr<f32, ub>, index -> !pto.vreg<64xf32>, !pto.vreg<64xf32>
  %r2:2 = pto.vldsx2 %ub[%index], "DINTLV_B32" : !ub, index -> !vf32, !vf32
  // CHECK: pto.vsldb %ub, %i16, %i16, %b32 : !pto.ptr<f32, ub>, i16, i16, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r3 = pto.vsldb %ub, %i16, %i16, %b32 : !ub, i16, i16, !b32 -> !vf32
  // CHECK: pto.uvld %memref[%index] : memref<64xf32> -> !pto.vreg<64xf32>
  %r4 = pto.uvld %memref[%index] : !memref -> !vf32
  // CHECK: pto.vgather2 %ub, %vi32, %b32 : !pto.ptr<f32, ub>, !pto.vreg<64xi32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r5 = pto.vgather2 %ub, %vi32, %b32 : !ub, !vi32, !b32 -> !vf32
  // CHECK: pto.vgather2_bc %ub, %vi32, %b32 : !pto.ptr<f32, ub>, !pto.vreg<64xi32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r6 = pto.vgather2_bc %ub, %vi32, %b32 : !ub, !vi32, !b32 -> !vf32
  // CHECK: pto.vgatherb %ub, %vi32, %b32 : !pto.ptr<f32, ub>, !pto.vreg<64xi32>, !pto.mask<b32> -> !pto.vreg<64xf32>
  %r7 = pto.vgatherb %ub, %vi32, %b32 : !ub, !vi32, !b32 -> !vf32
  // CHECK: pto.plds %ub[%at0], "NORM" : !pto.ptr<f32, ub>, index -> !pto.mask<b8>
  %r8 = pto.plds %ub[%at0], "NORM" : !ub, index -> !b8
  // CHECK: pto.pldi %ub[%at0], "NORM" : !pto.ptr<f32, ub>, index -> !pto.mask<b8>
  %r9 = pto.pldi %ub[%at0], "NORM" : !ub, index -> !b8
  // CHECK: pto.vsts %vf32, %ub[%index], %b32 {dist = "PK_B32"} : !pto.vreg<64xf32>, !pto.ptr<f32, ub>, !pto.mask<b32>
  pto.vsts %vf32, %ub[%index], %b32 {dist = "PK_B32"} : !vf32, !ub, !b32
  // CHECK: pto.vsts %vf32, %ub[%index], %b32 : !pto.vreg<64xf32>, !pto.ptr<f32, ub>, !pto.mask<b32> -> !pto.ptr<f32, ub>
  %r10 = pto.vsts %vf32, %ub[%index], %b32 : !vf32, !ub, !b32 -> !ub
  // CHECK: pto.vstsx2 %vf32, %vf32, %ub[%index], "INTLV_B32", %b32 : !pto.vreg<64xf32>, !pto.vreg<64xf32>, !pto.ptr<f32, ub>, index, !pto.mask<b32>
  pto.vstsx2 %vf32, %vf32, %ub[%index], "INTLV_B32", %b32 : !vf32, !vf32, !ub, index, !b32
  // CHECK: pto.vsstb %vf32, %ub, %i16, %i16, %b32 : !pto.vreg<64xf32>, !pto.ptr<f32, ub>, i16, i16, !pto.mask<b32> -> !pto.ptr<f32, ub>
  %r11 = pto.vsstb %vf32, %ub, %i16, %i16, %b32 : !vf32, !ub, i16, i16, !b32 -> !ub
  // CHECK: pto.vscatter %vf32, %ub, %vi32, %b32 : !pto.vreg<64xf32>, !pto.ptr<f32, ub>, !pto.vreg<64xi32>, !pto.mask<b32>
  pto.vscatter %vf32, %ub, %vi32, %b32 : !vf32, !ub, !vi32, !b32
  // CHECK: pto.psts %b8, %ub[%at0], "PK" : !pto.mask<b8>, !pto.ptr<f32, ub>, index
  pto.psts %b8, %ub[%at0], "PK" : !b8, !ub, index
  // CHECK: pto.psti %b8, %ub[%at0], "PK" : !pto.mask<b8>, !pto.ptr<f32, ub>, index
  pto.psti %b8, %ub[%at0], "PK" : !b8, !ub, index
  pto.vecscope {
    // CHECK: pto.sprclr "AR"
    pto.sprclr "AR"
    // CHECK: pto.sprsts "AR", %ub_ui32[%word1] : !pto.ptr<ui32, ub>, i32
    pto.sprsts "AR", %ub_ui32[%word1] : !ub_ui32, i32
    // CHECK: pto.sprsti "AR", %ub_ui32[%word1] : !pto.ptr<ui32, ub>, i32
    pto.sprsti "AR", %ub_ui32[%word1] : !ub_ui32, i32
  }
  return
}

// -----

!vf32 = !pto.vreg<64xf32>
!gm = !pto.ptr<f32, gm>

func.func @refused(%gm: !gm, %index: index) {
  // expected-error @+1 {{source's memory must be on the chip, but it is gm}}
  %r = pto.vlds %gm[%index] : !gm -> !vf32
  return
}

// -----

!vf32 = !pto.vreg<64xf32>
!numbered_gm = memref<64xf32, 1>

func.func @refused(%numbered_gm: !numbered_gm, %index: index) {
  // expected-error @+1 {{source's memory must be on the chip, but it is gm}}
  %r = pto.vlds %numbered_gm[%index] : !numbered_gm -> !vf32
  return
}

// -----

!vf32 = !pto.vreg<64xf32>
!ub = !pto.ptr<f32, ub>
!ub_ui32 = !pto.ptr<ui32, ub>

func.func @refused(%ub: !ub, %index: index) {
  // expected-error @+1 {{updated_base (!pto.ptr<ui32, ub>) must be equal to source (!pto.ptr<f32, ub>)}}
  %r:2 = pto.vlds %ub[%index] : !ub -> !vf32, !ub_ui32
  return
}

// -----

!vi32 = !pto.vreg<64xi32>
!memref = memref<64xf32>

func.func @refused(%memref: !memref, %index: index) {
  // expected-error @+1 {{when source is a memref, result's element type (i32) must be equal to source's element type (f32)}}
  %r = pto.uvld %memref[%index] : !memref -> !vi32
  return
}

// -----

!vf32 = !pto.vreg<64xf32>
!vsi32 = !pto.vreg<64xsi32>
!b32 = !pto.mask<b32>
!ub = !pto.ptr<f32, ub>

func.func @refused(%ub: !ub, %vsi32: !vsi32, %b32: !b32) {
  // expected-error @+1 {{offsets's element type must be a signless integer or an unsigned integer, but it is si32}}
  %r = pto.vgather2 %ub, %vsi32, %b32 : !ub, !vsi32, !b32 -> !vf32
  return
}

// -----

!b8 = !pto.mask<b8>
!ub = !pto.ptr<f32, ub>

func.func @refused(%ub: !ub, %index: index) {
  // expected-error @+1 {{offset must be a constant}}
  %r = pto.pldi %ub[%index], "NORM" : !ub, index -> !b8
  return
}

// -----

!vf32 = !pto.vreg<64xf32>
!b16 = !pto.mask<b16>
!ub = !pto.ptr<f32, ub>

func.func @refused(%vf32: !vf32, %ub: !ub, %index: index, %b16: !b16) {
  // expected-error @+1 {{when value's element type is an integer, f16, bf16, f32 or f64, when dist is PK_B32, PK_B64,}}
  pto.vsts %vf32, %ub[%index], %b16 {dist = "PK_B32"} : !vf32, !ub, !b16
  return
}

// -----

!vf32 = !pto.vreg<64xf32>
!vui16 = !pto.vreg<128xui16>
!b32 = !pto.mask<b32>
!ub = !pto.ptr<f32, ub>

func.func @refused(%vf32: !vf32, %ub: !ub, %vui16: !vui16, %b32: !b32) {
  // expected-error @+1 {{offsets's element width in bits (16) must be equal to max(value's element width in bits, 16) (32)}}
  pto.vscatter %vf32, %ub, %vui16, %b32 : !vf32, !ub, !vui16, !b32
  return
}

// -----

func.func @refused() {
  // expected-error @+1 {{the op must be inside a pto.vecscope or pto.strict_vecscope}}
  pto.sprclr "AR"
  return
}
