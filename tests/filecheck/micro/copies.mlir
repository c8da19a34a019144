// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!gm = !pto.ptr<f32, gm>
!ub = !pto.ptr<f32, ub>
!l1 = !pto.ptr<f32, l1>
!l1_ui16 = !pto.ptr<ui16, l1>
!l0c = !pto.ptr<f32, l0c>
!bt = !pto.ptr<f32, bt>
!fb = !pto.ptr<f32, fb>

func.func @legal(%gm: !gm, %ub: !ub, %n: i64, %i1: i1, %l1: !l1, %bt: !bt, %fb: !fb, %l0c: !l0c, %l1_ui16: !l1_ui16, %i32: i32) {
  %c32 = arith.constant 32 : i64
  // CHECK: pto.copy_gm_to_ubuf %gm, %ub, %n, %n, %n, %n, %n, %i1, %n, %n, %n : !pto.ptr<f32, gm>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64, i1, i64, i64, i64
  pto.copy_gm_to_ubuf %gm, %ub, %n, %n, %n, %n, %n, %i1, %n, %n, %n : !gm, !ub, i64, i64, i64, i64, i64, i1, i64, i64, i64
  // CHECK: pto.copy_ubuf_to_gm %ub, %gm, %n, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, gm>, i64, i64, i64, i64, i64, i64
  pto.copy_ubuf_to_gm %ub, %gm, %n, %n, %n, %n, %n, %n : !ub, !gm, i64, i64, i64, i64, i64, i64
  // CHECK: pto.copy_ubuf_to_ubuf %ub, %ub, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64
  pto.copy_ubuf_to_ubuf %ub, %ub, %n, %n, %n, %n, %n : !ub, !ub, i64, i64, i64, i64, i64
  // CHECK: pto.copy_ubuf_to_cbuf %ub, %l1, %n, %n, %n, %n, %n : !pto.ptr<f32, ub>, !pto.ptr<f32, l1>, i64, i64, i64, i64, i64
  pto.copy_ubuf_to_cbuf %ub, %l1, %n, %n, %n, %n, %n : !ub, !l1, i64, i64, i64, i64, i64
  // CHECK: pto.copy_cbuf_to_ubuf %l1, %ub, %n, %n, %n, %n, %n : !pto.ptr<f32, l1>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64
  pto.copy_cbuf_to_ubuf %l1, %ub, %n, %n, %n, %n, %n : !l1, !ub, i64, i64, i64, i64, i64
  // CHECK: pto.copy_gm_to_cbuf %gm, %l1, %n, %n, %n, %n : !pto.ptr<f32, gm>, !pto.ptr<f32, l1>, i64, i64, i64, i64
  pto.copy_gm_to_cbuf %gm, %l1, %n, %n, %n, %n : !gm, !l1, i64, i64, i64, i64
  // CHECK: pto.copy_gm_to_cbuf_multi_nd2nz %gm, %l1, %n, %n, %n, %n, %n, %n, %i1 : !pto.ptr<f32, gm>, !pto.ptr<f32, l1>, i64, i64, i64, i64, i64, i64, i1
  pto.copy_gm_to_cbuf_multi_nd2nz %gm, %l1, %n, %n, %n, %n, %n, %n, %i1 : !gm, !l1, i64, i64, i64, i64, i64, i64, i1
  // CHECK: pto.copy_gm_to_cbuf_multi_dn2nz %gm, %l1, %n, %n, %n, %n, %n, %n, %i1 : !pto.ptr<f32, gm>, !pto.ptr<f32, l1>, i64, i64, i64, i64, i64, i64, i1
  pto.copy_gm_to_cbuf_multi_dn2nz %gm, %l1, %n, %n, %n, %n, %n, %n, %i1 : !gm, !l1, i64, i64, i64, i64, i64, i64, i1
  // CHECK: pto.copy_cbuf_to_bt %l1, %bt, %i1, %n, %n, %n, %n : !pto.ptr<f32, l1>, !pto.ptr<f32, bt>, i1, i64, i64, i64, i64
  pto.copy_cbuf_to_bt %l1, %bt, %i1, %n, %n, %n, %n : !l1, !bt, i1, i64, i64, i64, i64
  // CHECK: pto.copy_cbuf_to_fbuf %l1, %fb, %n, %n, %n, %n : !pto.ptr<f32, l1>, !pto.ptr<f32, fb>, i64, i64, i64, i64
  pto.copy_cbuf_to_fbuf %l1, %fb, %n, %n, %n, %n : !l1, !fb, i64, i64, i64, i64
  // CHECK: pto.copy_matrix_cc_to_gm %l0c, %gm, %n, %n : !pto.ptr<f32, l0c>, !pto.ptr<f32, gm>, i64, i64
  pto.copy_matrix_cc_to_gm %l0c, %gm, %n, %n : !l0c, !gm, i64, i64
  // CHECK: pto.copy_matrix_cc_to_cbuf %l0c, %l1, %n, %n : !pto.ptr<f32, l0c>, !pto.ptr<f32, l1>, i64, i64
  pto.copy_matrix_cc_to_cbuf %l0c, %l1, %n, %n : !l0c, !l1, i64, i64
  // CHECK: pto.copy_matrix_cc_to_ub %l0c, %ub, %n, %n : !pto.ptr<f32, l0c>, !pto.ptr<f32, ub>, i64, i64
  pto.copy_matrix_cc_to_ub %l0c, %ub, %n, %n : !l0c, !ub, i64, i64
  // CHECK: pto.create_cbuf_matrix %l1_ui16, %i32, %n, %n, %n {fill_word_bits = 16 : i64} : !pto.ptr<ui16, l1>, i32, i64, i64, i64
  pto.create_cbuf_matrix %l1_ui16, %i32, %n, %n, %n {fill_word_bits = 16 : i64} : !l1_ui16, i32, i64, i64, i64
  // CHECK: pto.raw_fill_l1 %l1, %c32, %i32, %n, %n, %n {fill_word_bits = 32 : i64} : !pto.ptr<f32, l1>, i64, i32, i64, i64, i64
  pto.raw_fill_l1 %l1, %c32, %i32, %n, %n, %n {fill_word_bits = 32 : i64} : !l1, i64, i32, i64, i64, i64
  return
}

// -----

!gm = !pto.ptr<f32, gm>
!ub = !pto.ptr<f32, ub>

func.func @refused(%ub: !ub, %gm: !gm, %n: i64, %i1: i1) {
  // expected-error @+1 {{source's memory must not be ub}}
  pto.copy_gm_to_ubuf %ub, %gm, %n, %n, %n, %n, %n, %i1, %n, %n, %n : !ub, !gm, i64, i64, i64, i64, i64, i1, i64, i64, i64
  return
}

// -----

!ub = !pto.ptr<f32, ub>
!l1_ui16 = !pto.ptr<ui16, l1>

func.func @refused(%l1_ui16: !l1_ui16, %ub: !ub, %n: i64) {
  // expected-error @+1 {{destination's element size in bytes (4) must be equal to source's element size in bytes (2)}}
  pto.copy_cbuf_to_ubuf %l1_ui16, %ub, %n, %n, %n, %n, %n : !l1_ui16, !ub, i64, i64, i64, i64, i64
  return
}

// -----

!ub = !pto.ptr<f32, ub>

func.func @refused(%ub: !ub, %n: i64) {
  // expected-error @+1 {{destination's memory must be one of the cube's, such as l1, but it is ub}}
  pto.copy_ubuf_to_cbuf %ub, %ub, %n, %n, %n, %n, %n : !ub, !ub, i64, i64, i64, i64, i64
  return
}

// -----

!l1_ui16 = !pto.ptr<ui16, l1>

func.func @refused(%l1_ui16: !l1_ui16, %i32: i32, %n: i64) {
  // expected-error @+1 {{fill_word_bits (32) must be equal to dst's element width in bits (16)}}
  pto.create_cbuf_matrix %l1_ui16, %i32, %n, %n, %n {fill_word_bits = 32 : i64} : !l1_ui16, i32, i64, i64, i64
  return
}

// -----

!l1 = !pto.ptr<f32, l1>

func.func @refused(%l1: !l1, %i32: i32, %n: i64) {
  %c1 = arith.constant 1 : i64
  // expected-error @+1 {{byte_offset must be a multiple of 32, but it is 1}}
  pto.raw_fill_l1 %l1, %c1, %i32, %n, %n, %n {fill_word_bits = 32 : i64} : !l1, i64, i32, i64, i64, i64
  return
}
