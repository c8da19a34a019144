// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!gm = !pto.ptr<f32, gm>
!ub = !pto.ptr<f32, ub>
!l1 = !pto.ptr<f32, l1>
!bt = !pto.ptr<f32, bt>
!fb = !pto.ptr<f32, fb>

func.func @legal(%gm: !gm, %ub: !ub, %n: i64, %f32: f32, %l1: !l1, %bt: !bt, %fb: !fb, %i1: i1) {
  %c1 = arith.constant 1 : i64
  %c2 = arith.constant 2 : i64
  %c3 = arith.constant 3 : i64
  %c4 = arith.constant 4 : i64
  %c5 = arith.constant 5 : i64
  %c6 = arith.constant 6 : i64
  // CHECK: pto.mte_gm_ub %gm, %ub, %n, %n nburst(%n, %n, %n) : !pto.ptr<f32, gm>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64
  pto.mte_gm_ub %gm, %ub, %n, %n nburst(%n, %n, %n) : !gm, !ub, i64, i64, i64, i64, i64
  // CHECK: pto.mte_gm_ub %gm, %ub, %n, %n nburst(%n, %n, %n) loop(%c1, %c2, %c3) loop(%c4, %c5, %c6) pad(%f32, %n, %n) : !pto.ptr<f32, gm>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64, loop i64, i64, i64, loop i64, i64, i64, pad f32, i64, i64
  pto.mte_gm_ub %gm, %ub, %n, %n nburst(%n, %n, %n) loop(%c1, %c2, %c3) loop(%c4, %c5, %c6) pad(%f32, %n, %n) : !gm, !ub, i64, i64, i64, i64, i64, loop i64, i64, i64, loop i64, i64, i64, pad f32, i64, i64
  // CHECK: pto.mte_ub_gm %ub, %gm, %n nburst(%n, %n, %n) l2_cache_ctl(%c1) loop(%n, %n, %n) : !pto.ptr<f32, ub>, !pto.ptr<f32, gm>, i64, i64, i64, i64, i64, loop i64, i64, i64
  pto.mte_ub_gm %ub, %gm, %n nburst(%n, %n, %n) l2_cache_ctl(%c1) loop(%n, %n, %n) : !ub, !gm, i64, i64, i64, i64, i64, loop i64, i64, i64
  // CHECK: pto.mte_gm_l1 %gm, %l1, %n nburst(%n, %n, %n) loop(%n, %n, %n) :
  pto.mte_gm_l1 %gm %l1 %n nburst(%n, %n, %n) loop1(%n, %n, %n) : !gm, !l1, i64, i64, i64, i64, loop1 i64, i64, i64
  // CHECK: pto.mte_l1_ub %l1, %ub, %n nburst(%n, %n, %n) : !pto.ptr<f32, l1>, !pto.ptr<f32, ub>, i64, i64, i64, i64
  pto.mte_l1_ub %l1, %ub, %n nburst(%n, %n, %n) : !l1, !ub, i64, i64, i64, i64
  // CHECK: pto.mte_ub_ub %ub, %ub, %c1 nburst(%c2, %c3, %c4) : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64, i64, i64
  pto.mte_ub_ub %ub, %ub, %c1 nburst(%c2, %c3, %c4) : !ub, !ub, i64, i64, i64, i64
  // CHECK: pto.mte_ub_l1 %ub, %l1, %n nburst(%n, %n, %n) : !pto.ptr<f32, ub>, !pto.ptr<f32, l1>, i64, i64, i64, i64
  pto.mte_ub_l1 %ub, %l1, %n nburst(%n, %n, %n) : !ub, !l1, i64, i64, i64, i64
  // CHECK: pto.mte_l1_bt %l1, %bt, %n nburst(%n, %n, %n) : !pto.ptr<f32, l1>, !pto.ptr<f32, bt>, i64, i64, i64, i64
  pto.mte_l1_bt %l1, %bt, %n nburst(%n, %n, %n) : !l1, !bt, i64, i64, i64, i64
  // CHECK: pto.mte_l1_fb %l1, %fb, %n nburst(%n, %n, %n) : !pto.ptr<f32, l1>, !pto.ptr<f32, fb>, i64, i64, i64, i64
  pto.mte_l1_fb %l1, %fb, %n nburst(%n, %n, %n) : !l1, !fb, i64, i64, i64, i64
  // CHECK: pto.mte_gm_l1_frac %gm, %l1, nd2nz, shape(%n, %n), src_layout(%n), dst_group(%n, %n, %n, %n), ctrl(%n, %i1) : !pto.ptr<f32, gm>, !pto.ptr<f32, l1>, nd2nz, shape i64, i64, src_layout(i64), dst_group i64, i64, i64, i64, ctrl i64, i1
  pto.mte_gm_l1_frac %gm, %l1, nd2nz, shape(%n, %n), src_layout(%n), dst_group(%n, %n, %n, %n), ctrl(%n, %i1) : !gm, !l1, nd2nz, shape i64, i64, src_layout(i64), dst_group i64, i64, i64, i64, ctrl i64, i1
  // CHECK: pto.mte_gm_l1_frac %gm, %l1, dn2nz, shape(%n, %n), src_layout(%c1, %c2), dst_group(%n, %n, %n, %n), ctrl(%n, %i1) : !pto.ptr<f32, gm>, !pto.ptr<f32, l1>, dn2nz, shape i64, i64, src_layout(i64, i64), dst_group i64, i64, i64, i64, ctrl i64, i1
  pto.mte_gm_l1_frac %gm, %l1, dn2nz, shape(%n, %n), src_layout(%c1, %c2), dst_group(%n, %n, %n, %n), ctrl(%n, %i1) : !gm, !l1, dn2nz, shape i64, i64, src_layout(i64, i64), dst_group i64, i64, i64, i64, ctrl i64, i1
  return
}

// -----

!gm = !pto.ptr<f32, gm>
!ub = !pto.ptr<f32, ub>

func.func @refused(%ub: !ub, %gm: !gm, %n: i64) {
  %c16 = arith.constant 16 : i64
  // expected-error @+1 {{l2_cache_ctl must be between 0 and 15, but it is 16}}
  pto.mte_ub_gm %ub, %gm, %n nburst(%n, %n, %n) l2_cache_ctl(%c16) : !ub, !gm, i64, i64, i64, i64, i64
  return
}

// -----

!ub = !pto.ptr<f32, ub>
!l1 = !pto.ptr<f32, l1>

func.func @refused(%ub: !ub, %l1: !l1, %n: i64) {
  // expected-error @+1 {{destination's memory must be gm, but it is l1}}
  pto.mte_ub_gm %ub, %l1, %n nburst(%n, %n, %n) : !ub, !l1, i64, i64, i64, i64
  return
}

// -----

!ub = !pto.ptr<f32, ub>
!l1 = !pto.ptr<f32, l1>

func.func @refused(%l1: !l1, %ub: !ub, %n: i64) {
  // expected-error @+1 {{a loop has a count, a source stride and a destination stride}}
  pto.mte_l1_ub %l1, %ub, %n nburst(%n, %n, %n) loop(%n, %n) : !l1, !ub, i64, i64, i64, i64, i64, i64
  return
}

// -----

!ub = !pto.ptr<f32, ub>
!l1 = !pto.ptr<f32, l1>

func.func @refused(%l1: !l1, %ub: !ub, %n: i64) {
  // expected-error @+1 {{expected 'loop' and the types of a loop, found 'i64'}}
  pto.mte_l1_ub %l1, %ub, %n nburst(%n, %n, %n) loop(%n, %n, %n) : !l1, !ub, i64, i64, i64, i64, i64, i64, i64
  return
}

// -----

!ub = !pto.ptr<f32, ub>
!l1 = !pto.ptr<f32, l1>

func.func @refused(%l1: !l1, %ub: !ub, %n: i64) {
  // expected-error @+1 {{loop_src_strides's length (0) must be equal to loop_counts's length (1)}}
  "pto.mte_l1_ub"(%l1, %ub, %n, %n, %n, %n, %n) <{operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 1, 1, 0, 0>}> : (!l1, !ub, i64, i64, i64, i64, i64) -> ()
  return
}

// -----

!l1_ui16 = !pto.ptr<ui16, l1>
!bt = !pto.ptr<f32, bt>

func.func @refused(%l1_ui16: !l1_ui16, %bt: !bt, %n: i64) {
  // expected-error @+1 {{the element types of source and destination must be one of (f16 | bf16 | f32, f32), (i32/si32/ui32,}}
  pto.mte_l1_bt %l1_ui16, %bt, %n nburst(%n, %n, %n) : !l1_ui16, !bt, i64, i64, i64, i64
  return
}

// -----

!gm = !pto.ptr<f32, gm>
!l1 = !pto.ptr<f32, l1>

func.func @refused(%gm: !gm, %l1: !l1, %n: i64) {
  %c5 = arith.constant 5 : i64
  %true = arith.constant true
  // expected-error @+1 {{when smallc0_en is not 0, d_value must be between 0 and 4, but it is 5}}
  pto.mte_gm_l1_frac %gm, %l1, nd2nz, shape(%n, %c5), src_layout(%n), dst_group(%n, %n, %n, %n), ctrl(%n, %true) : !gm, !l1, nd2nz, shape i64, i64, src_layout(i64), dst_group i64, i64, i64, i64, ctrl i64, i1
  return
}
