// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!ub = !pto.ptr<f32, ub>
!ub_ui32 = !pto.ptr<ui32, ub>

func.func @legal(%ub: !ub, %n: i64, %ub_ui32: !ub_ui32, %index: index) {
  // CHECK: pto.ub.vabs %ub, %ub, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64
  pto.ub.vabs %ub, %ub, %n, %n, %n, %n, %n : !ub, !ub, i64, i64, i64, i64, i64
  // CHECK: pto.ub.vexp %ub, %ub, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64
  pto.ub.vexp %ub, %ub, %n, %n, %n, %n, %n : !ub, !ub, i64, i64, i64, i64, i64
  // CHECK: pto.ub.vln %ub, %ub, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64
  pto.ub.vln %ub, %ub, %n, %n, %n, %n, %n : !ub, !ub, i64, i64, i64, i64, i64
  // CHECK: pto.ub.vnot %ub, %ub, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64
  pto.ub.vnot %ub, %ub, %n, %n, %n, %n, %n : !ub, !ub, i64, i64, i64, i64, i64
  // CHECK: pto.ub.vrelu %ub, %ub, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64
  pto.ub.vrelu %ub, %ub, %n, %n, %n, %n, %n : !ub, !ub, i64, i64, i64, i64, i64
  // CHECK: pto.ub.vsqrt %ub, %ub, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64
  pto.ub.vsqrt %ub, %ub, %n, %n, %n, %n, %n : !ub, !ub, i64, i64, i64, i64, i64
  // CHECK: pto.ub.vrsqrt %ub, %ub, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64
  pto.ub.vrsqrt %ub, %ub, %n, %n, %n, %n, %n : !ub, !ub, i64, i64, i64, i64, i64
  // CHECK: pto.ub.vadd %ub, %ub, %ub, %n, %n, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64, i64, i64
  pto.ub.vadd %ub, %ub, %ub, %n, %n, %n, %n, %n, %n, %n : !ub, !ub, !ub, i64, i64, i64, i64, i64, i64, i64
  // CHECK: pto.ub.vaddrelu %ub, %ub, %ub, %n, %n, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64, i64, i64
  pto.ub.vaddrelu %ub, %ub, %ub, %n, %n, %n, %n, %n, %n, %n : !ub, !ub, !ub, i64, i64, i64, i64, i64, i64, i64
  // CHECK: pto.ub.vsub %ub, %ub, %ub, %n, %n, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64, i64, i64
  pto.ub.vsub %ub, %ub, %ub, %n, %n, %n, %n, %n, %n, %n : !ub, !ub, !ub, i64, i64, i64, i64, i64, i64, i64
  // CHECK: pto.ub.vmul %ub, %ub, %ub, %n, %n, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64, i64, i64
  pto.ub.vmul %ub, %ub, %ub, %n, %n, %n, %n, %n, %n, %n : !ub, !ub, !ub, i64, i64, i64, i64, i64, i64, i64
  // CHECK: pto.ub.vdiv %ub, %ub, %ub, %n, %n, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64, i64, i64
  pto.ub.vdiv %ub, %ub, %ub, %n, %n, %n, %n, %n, %n, %n : !ub, !ub, !ub, i64, i64, i64, i64, i64, i64, i64
  // CHECK: pto.ub.vmax %ub, %ub, %ub, %n, %n, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64, i64, i64
  pto.ub.vmax %ub, %ub, %ub, %n, %n, %n, %n, %n, %n, %n : !ub, !ub, !ub, i64, i64, i64, i64, i64, i64, i64
  // CHECK: pto.ub.vmin %ub, %ub, %ub, %n, %n, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64, i64, i64
  pto.ub.vmin %ub, %ub, %ub, %n, %n, %n, %n, %n, %n, %n : !ub, !ub, !ub, i64, i64, i64, i64, i64, i64, i64
  // CHECK: pto.ub.vand %ub, %ub, %ub, %n, %n, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64, i64, i64
  pto.ub.vand %ub, %ub, %ub, %n, %n, %n, %n, %n, %n, %n : !ub, !ub, !ub, i64, i64, i64, i64, i64, i64, i64
  // CHECK: pto.ub.vor %ub, %ub, %ub, %n, %n, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64, i64, i64
  pto.ub.vor %ub, %ub, %ub, %n, %n, %n, %n, %n, %n, %n : !ub, !ub, !ub, i64, i64, i64, i64, i64, i64, i64
  // CHECK: pto.ub.vshl %ub, %ub, %n, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64, i64
  pto.ub.vshl %ub, %ub, %n, %n, %n, %n, %n, %n : !ub, !ub, i64, i64, i64, i64, i64, i64
  // CHECK: pto.ub.vshr %ub, %ub, %n, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64, i64
  pto.ub.vshr %ub, %ub, %n, %n, %n, %n, %n, %n : !ub, !ub, i64, i64, i64, i64, i64, i64
  // CHECK: pto.ub.vadds %ub, %ub, %n, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64, i64
  pto.ub.vadds %ub, %ub, %n, %n, %n, %n, %n, %n : !ub, !ub, i64, i64, i64, i64, i64, i64
  // CHECK: pto.ub.vmuls %ub, %ub, %n, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64, i64
  pto.ub.vmuls %ub, %ub, %n, %n, %n, %n, %n, %n : !ub, !ub, i64, i64, i64, i64, i64, i64
  // CHECK: pto.ub.vmaxs %ub, %ub, %n, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64, i64
  pto.ub.vmaxs %ub, %ub, %n, %n, %n, %n, %n, %n : !ub, !ub, i64, i64, i64, i64, i64, i64
  // CHECK: pto.ub.vmins %ub, %ub, %n, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64, i64
  pto.ub.vmins %ub, %ub, %n, %n, %n, %n, %n, %n : !ub, !ub, i64, i64, i64, i64, i64, i64
  // CHECK: pto.ub.vdup %ub, %n, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, i64, i64, i64, i64, i64, i64
  pto.ub.vdup %ub, %n, %n, %n, %n, %n, %n : !ub, i64, i64, i64, i64, i64, i64
  // CHECK: pto.ub.set_mask %n, %n : i64, i64
  pto.ub.set_mask %n, %n : i64, i64
  // CHECK: pto.ub.set_mask_count
  pto.ub.set_mask_count
  // CHECK: pto.ub.set_mask_norm
  pto.ub.set_mask_norm
  // CHECK: pto.vbitsort %ub, %ub, %ub_ui32, %index : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, !pto.ptr<ui32, ub>, index
  pto.vbitsort %ub, %ub, %ub_ui32, %index : !ub, !ub, !ub_ui32, index
  // CHECK: pto.vmrgsort4 %ub, %ub, %ub, %ub, %ub, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64
  pto.vmrgsort4 %ub, %ub, %ub, %ub, %ub, %n, %n : !ub, !ub, !ub, !ub, !ub, i64, i64
  return
}

// -----

!gm = !pto.ptr<f32, gm>
!ub = !pto.ptr<f32, ub>

func.func @refused(%ub: !ub, %gm: !gm, %n: i64) {
  // expected-error @+1 {{src's memory must be ub, but it is gm}}
  pto.ub.vexp %ub, %gm, %n, %n, %n, %n, %n : !ub, !gm, i64, i64, i64, i64, i64
  return
}

// -----

!ub_ui32 = !pto.ptr<ui32, ub>

func.func @refused(%ub_ui32: !ub_ui32, %n: i64) {
  // expected-error @+1 {{destination's element type must be f16 or f32, but it is ui32}}
  pto.vmrgsort4 %ub_ui32, %ub_ui32, %ub_ui32, %ub_ui32, %ub_ui32, %n, %n : !ub_ui32, !ub_ui32, !ub_ui32, !ub_ui32, !ub_ui32, i64, i64
  return
}

// -----

!ub = !pto.ptr<f32, ub>
!ub_ui32 = !pto.ptr<ui32, ub>

func.func @refused(%ub: !ub, %ub_ui32: !ub_ui32, %index: index) {
  pto.vecscope {
    // expected-error @+1 {{the op must not be inside a pto.vecscope or pto.strict_vecscope}}
    pto.vbitsort %ub, %ub, %ub_ui32, %index : !ub, !ub, !ub_ui32, index
  }
  return
}
