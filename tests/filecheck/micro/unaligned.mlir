// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!vf32 = !pto.vreg<64xf32>
!b32 = !pto.mask<b32>
!ub = !pto.ptr<f32, ub>
!ub_ui32 = !pto.ptr<ui32, ub>

func.func @legal(%ub: !ub, %index: index, %i32: i32, %vf32: !vf32, %i1: i1, %b32: !b32, %ub_ui32: !ub_ui32) {
  // CHECK: pto.vldas %ub : !pto.ptr<f32, ub> -> !pto.align
  %start = pto.vldas %ub : !ub -> !pto.align
  // CHECK: pto.vldus %ub, %start : !pto.ptr<f32, ub>, !pto.align -> !pto.vreg<64xf32>, !pto.align
  %first, %next = pto.vldus %ub, %start : !ub, !pto.align -> !vf32, !pto.align
  // CHECK: pto.vldus %ub, %next, %index : !pto.ptr<f32, ub>, !pto.align, index -> !pto.vreg<64xf32>, !pto.align, !pto.ptr<f32, ub>
  %second, %last, %moved = pto.vldus %ub, %next, %index : !ub, !pto.align, index -> !vf32, !pto.align, !ub
  // CHECK: pto.init_align : !pto.align
  %empty = pto.init_align : !pto.align
  %looped = scf.for %i = %index to %index step %index iter_args(%state = %empty) -> (!pto.align) {
    // CHECK: pto.vstus %state, %i32, %vf32, %ub : !pto.align, i32, !pto.vreg<64xf32>, !pto.ptr<f32, ub> -> !pto.align
    %stored = pto.vstus %state, %i32, %vf32, %ub : !pto.align, i32, !vf32, !ub -> !pto.align
    scf.yield %stored : !pto.align
  }
  %joined = scf.if %i1 -> (!pto.align) {
    // CHECK: pto.vstur %looped, %vf32, %ub, "POST_UPDATE" : !pto.align, !pto.vreg<64xf32>, !pto.ptr<f32, ub> -> !pto.align
    %lanes = pto.vstur %looped, %vf32, %ub, "POST_UPDATE" : !pto.align, !vf32, !ub -> !pto.align
    scf.yield %lanes : !pto.align
  } else {
    // CHECK: pto.pstu %looped, %b32, %ub_ui32 : !pto.align, !pto.mask<b32>, !pto.ptr<ui32, ub> -> !pto.align, !pto.ptr<ui32, ub>
    %flags, %base = pto.pstu %looped, %b32, %ub_ui32 : !pto.align, !b32, !ub_ui32 -> !pto.align, !ub_ui32
    scf.yield %flags : !pto.align
  }
  // CHECK: pto.vstas %joined, %ub, %i32 : !pto.align, !pto.ptr<f32, ub>, i32
  pto.vstas %joined, %ub, %i32 : !pto.align, !ub, i32
  %other = pto.init_align : !pto.align
  // CHECK: pto.vstar %other, %ub : !pto.align, !pto.ptr<f32, ub>
  pto.vstar %other, %ub : !pto.align, !ub
  return
}

// -----

!align = !pto.align
!ub = !pto.ptr<f32, ub>

func.func @refused(%align: !align, %ub: !ub) {
  // expected-error @+1 {{the op must be given a state that goes back to one pto.init_align}}
  pto.vstar %align, %ub : !align, !ub
  return
}

// -----

!ub = !pto.ptr<f32, ub>

func.func @refused(%ub: !ub) {
  %a = pto.vldas %ub : !ub -> !pto.align
  // expected-error @+1 {{the op must be given a state that goes back to one pto.init_align}}
  pto.vstar %a, %ub : !pto.align, !ub
  return
}

// -----

!ub = !pto.ptr<f32, ub>

func.func @refused(%ub: !ub) {
  %a = pto.init_align : !pto.align
  // expected-error @+1 {{the op must be part of a chain that uses each alignment state once}}
  pto.vstar %a, %ub : !pto.align, !ub
  // expected-error @+1 {{the op must be part of a chain that uses each alignment state once}}
  pto.vstar %a, %ub : !pto.align, !ub
  return
}

// -----

!ub = !pto.ptr<f32, ub>

func.func @refused(%index: index, %ub: !ub) {
  %a = pto.init_align : !pto.align
  scf.for %i = %index to %index step %index {
    // expected-error @+1 {{the op must be given a state that is defined in the body of its scf.for}}
    pto.vstar %a, %ub : !pto.align, !ub
  }
  return
}

// -----

!ub = !pto.ptr<f32, ub>

func.func @refused(%i1: i1, %ub: !ub) {
  %a = pto.init_align : !pto.align
  %b = pto.init_align : !pto.align
  %c = scf.if %i1 -> (!pto.align) {
    scf.yield %a : !pto.align
  } else {
    scf.yield %b : !pto.align
  }
  // expected-error @+1 {{the op must be given a state that goes back to one pto.init_align}}
  pto.vstar %c, %ub : !pto.align, !ub
  return
}

// -----

!vf32 = !pto.vreg<64xf32>
!ub = !pto.ptr<f32, ub>

func.func @refused(%ub: !ub, %index: index) {
  %a = pto.vldas %ub : !ub -> !pto.align
  // expected-error @+1 {{when increment is given, updated_base must be given}}
  %v, %b = pto.vldus %ub, %a, %index : !ub, !pto.align, index -> !vf32, !pto.align
  return
}

// -----

!b16 = !pto.mask<b16>
!ub_ui32 = !pto.ptr<ui32, ub>

func.func @refused(%b16: !b16, %ub_ui32: !ub_ui32) {
  %a = pto.init_align : !pto.align
  // expected-error @+1 {{when value's lane width in bits is more than 8, value's lane width in bits (16) must be equal to}}
  %b, %p = pto.pstu %a, %b16, %ub_ui32 : !pto.align, !b16, !ub_ui32 -> !pto.align, !ub_ui32
  return
}
