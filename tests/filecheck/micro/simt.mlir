// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!half2 = vector<2xf16>
!gm = !pto.ptr<f32, gm>

func.func @legal(%i1: i1, %f32: f32, %i32: i32, %half2: !half2) attributes {pto.simt_entry} {
  // CHECK: pto.get_tid_x : i32
  %r0 = pto.get_tid_x : i32
  // CHECK: pto.get_block_dim_x : i32
  %r1 = pto.get_block_dim_x : i32
  // CHECK: pto.get_block_idx_x : i32
  %r2 = pto.get_block_idx_x : i32
  // CHECK: pto.get_grid_dim_x : i32
  %r3 = pto.get_grid_dim_x : i32
  // CHECK: pto.get_tid_y : i32
  %r4 = pto.get_tid_y : i32
  // CHECK: pto.get_block_dim_y : i32
  %r5 = pto.get_block_dim_y : i32
  // CHECK: pto.get_block_idx_y : i32
  %r6 = pto.get_block_idx_y : i32
  // CHECK: pto.get_grid_dim_y : i32
  %r7 = pto.get_grid_dim_y : i32
  // CHECK: pto.get_tid_z : i32
  %r8 = pto.get_tid_z : i32
  // CHECK: pto.get_block_dim_z : i32
  %r9 = pto.get_block_dim_z : i32
  // CHECK: pto.get_block_idx_z : i32
  %r10 = pto.get_block_idx_z : i32
  // CHECK: pto.get_grid_dim_z : i32
  %r11 = pto.get_grid_dim_z : i32
  // CHECK: pto.get_veccoreid : i32
  %r12 = pto.get_veccoreid : i32
  // CHECK: pto.get_laneid : i32
  %r13 = pto.get_laneid : i32
  // CHECK: pto.get_lanemask_eq : i32
  %r14 = pto.get_lanemask_eq : i32
  // CHECK: pto.get_lanemask_lt : i32
  %r15 = pto.get_lanemask_lt : i32
  // CHECK: pto.get_lanemask_le : i32
  %r16 = pto.get_lanemask_le : i32
  // CHECK: pto.get_lanemask_gt : i32
  %r17 = pto.get_lanemask_gt : i32
  // CHECK: pto.get_lanemask_ge : i32
  %r18 = pto.get_lanemask_ge : i32
  // CHECK: pto.get_clock32 : i32
  %r19 = pto.get_clock32 : i32
  // CHECK: pto.get_clock64 : i64
  %r20 = pto.get_clock64 : i64
  // CHECK: pto.syncthreads
  pto.syncthreads
  // CHECK: pto.threadfence
  pto.threadfence
  // CHECK: pto.threadfence_block
  pto.threadfence_block
  // CHECK: pto.vote_all %i1 : i1 -> i1
  %r21 = pto.vote_all %i1 : i1 -> i1
  // CHECK: pto.vote_any %i1 : i1 -> i1
  %r22 = pto.vote_any %i1 : i1 -> i1
  // CHECK: pto.vote_uni %i1 : i1 -> i1
  %r23 = pto.vote_uni %i1 : i1 -> i1
  // CHECK: pto.vote_ballot %i1 : i1 -> i32
  %r24 = pto.vote_ballot %i1 : i1 -> i32
  // CHECK: pto.shuffle_idx %f32, %i32 : f32, i32 -> f32
  %r25 = pto.shuffle_idx %f32, %i32 : f32, i32 -> f32
  // CHECK: pto.shuffle_up %f32, %i32 : f32, i32 -> f32
  %r26 = pto.shuffle_up %f32, %i32 : f32, i32 -> f32
  // CHECK: pto.shuffle_down %f32, %i32 : f32, i32 -> f32
  %r27 = pto.shuffle_down %f32, %i32 : f32, i32 -> f32
  // CHECK: pto.shuffle_bfly %half2, %i32 {width = 16 : i32} : vector<2xf16>, i32 -> vector<2xf16>
  %r28 = pto.shuffle_bfly %half2, %i32 {width = 16 : i32} : !half2, i32 -> !half2
  // CHECK: pto.redux_add %f32 : f32 -> f32
  %r29 = pto.redux_add %f32 : f32 -> f32
  // CHECK: pto.redux_max %i32 unsigned : i32 -> i32
  %r30 = pto.redux_max %i32 unsigned : i32 -> i32
  // CHECK: pto.redux_min %i32 unsigned : i32 -> i32
  %r31 = pto.redux_min %i32 unsigned : i32 -> i32
  return
}

func.func @launch(%i32: i32, %gm: !gm) {
  // CHECK: pto.store_vfsimt_info %i32, %i32, %i32 : i32, i32, i32
  pto.store_vfsimt_info %i32, %i32, %i32 : i32, i32, i32
  // CHECK: pto.simt_launch @threads<<<%i32, %i32, %i32>>>(%gm) : (!pto.ptr<f32, gm>) -> ()
  pto.simt_launch @threads<<<%i32, %i32, %i32>>>(%gm) : (!gm) -> ()
  return
}

func.func @threads(%gm: !gm) attributes {pto.simt_entry} {
  pto.dsb "ALL"
  return
}

// -----

func.func @refused() {
  // expected-error @+1 {{the op must be inside a pto.simt_entry function or a pto.section.simt}}
  pto.syncthreads
  return
}

// -----

func.func @refused(%f32: f32, %i32: i32) {
  // expected-error @+1 {{width must be 16 or 32, but it is 8}}
  %r = pto.shuffle_up %f32, %i32 {width = 8 : i32} : f32, i32 -> f32
  return
}

// -----

func.func @refused(%i32: i32) {
  // expected-error @+1 {{when value's element type is i32, signedness must be given}}
  %r = pto.redux_max %i32 : i32 -> i32
  return
}

// -----

func.func @refused(%f32: f32) {
  // expected-error @+1 {{when value's element type is a float, signedness must not be given}}
  %r = pto.redux_add %f32 signed : f32 -> f32
  return
}

// -----

func.func @launch(%i32: i32) {
  // expected-error @+1 {{the op must be a launch of a function that is marked pto.simt_entry}}
  pto.simt_launch @launch<<<%i32, %i32, %i32>>>() : () -> ()
  return
}

// -----

!gm = !pto.ptr<f32, gm>
!ub = !pto.ptr<f32, ub>

func.func @threads(%gm: !gm) attributes {pto.simt_entry} {
  return
}
func.func @launch(%i32: i32, %ub: !ub) {
  // expected-error @+1 {{callee's type ((!pto.ptr<f32, gm>) -> ()) must be equal to that of the launch ((!pto.ptr<f32, ub>)}}
  pto.simt_launch @threads<<<%i32, %i32, %i32>>>(%ub) : (!ub) -> ()
  return
}

// -----

!gm = !pto.ptr<f32, gm>

func.func @threads(%gm: !gm) attributes {pto.simt_entry} {
  return
}
func.func @launch(%i32: i32, %gm: !gm) attributes {pto.simt_entry} {
  // expected-error @+1 {{the op must not be inside a pto.simt_entry function}}
  pto.simt_launch @threads<<<%i32, %i32, %i32>>>(%gm) : (!gm) -> ()
  return
}

// -----

func.func @newer(%i32: i32, %f16: f16) attributes {pto.simt_entry} {
  // CHECK: pto.redux_addi %i32 : i32 -> i32
  %r0 = pto.redux_addi %i32 : i32 -> i32
  // CHECK: pto.redux_maxi %i32 signed : i32 -> i32
  %r1 = pto.redux_maxi %i32 signed : i32 -> i32
  // CHECK: pto.redux_mini %i32 unsigned : i32 -> i32
  %r2 = pto.redux_mini %i32 unsigned : i32 -> i32
  // CHECK: pto.redux_addf %f16 : f16 -> f16
  %r3 = pto.redux_addf %f16 : f16 -> f16
  // CHECK: pto.redux_maxf %f16 : f16 -> f16
  %r4 = pto.redux_maxf %f16 : f16 -> f16
  // CHECK: pto.redux_minf %f16 : f16 -> f16
  %r5 = pto.redux_minf %f16 : f16 -> f16
  return
}
