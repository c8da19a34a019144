// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!gm_f16 = !pto.ptr<f16, gm>
!ub = !pto.ptr<f32, ub>
!l1 = !pto.ptr<f32, l1>
!l0c = !pto.ptr<f32, l0c>
!fb = !pto.ptr<f32, fb>

func.func @legal(%l0c: !l0c, %l1: !l1, %n: i64, %gm_f16: !gm_f16, %fb: !fb, %f32: f32, %f16: f16, %ub: !ub) {
  %c1 = arith.constant 1 : i64
  %c32 = arith.constant 32 : i64
  // CHECK: pto.mte_l0c_l1 %l0c, %l1, %n, %n, %n, %n : !pto.ptr<f32, l0c>, !pto.ptr<f32, l1>, i64, i64, i64, i64
  pto.mte_l0c_l1 %l0c, %l1, %n, %n, %n, %n : !l0c, !l1, i64, i64, i64, i64
  // CHECK: pto.mte_l0c_l1 %l0c, %l1, %n, %n, %n, %n, unit_flag(check_only), nz2dn(%c1), loop3(%n, %n, %n), sat(preserve_nan) : !pto.ptr<f32, l0c>, !pto.ptr<f32, l1>, i64, i64, i64, i64, i64, i64, i64, i64
  pto.mte_l0c_l1 %l0c, %l1, %n, %n, %n, %n, unit_flag(check_only), nz2dn(%c1), loop3(%n, %n, %n), sat(preserve_nan) : !l0c, !l1, i64, i64, i64, i64, i64, i64, i64, i64
  // CHECK: pto.mte_l0c_l1 %l0c, %l1, %n, %n, %n, %n, pre_relu(mode = normal_relu), nz2nz(%n), nosat : !pto.ptr<f32, l0c>, !pto.ptr<f32, l1>, i64, i64, i64, i64, i64
  pto.mte_l0c_l1 %l0c, %l1, %n, %n, %n, %n, pre_relu(mode = normal_relu), nz2nz(%n), nosat : !l0c, !l1, i64, i64, i64, i64, i64
  // CHECK: pto.mte_l0c_l1 %l0c, %l1, %n, %n, %n, %n, nz2nd, sat :
  pto.mte_l0c_l1 %l0c %l1 %n %n %n %n nz2nd, sat : !l0c, !l1, i64, i64, i64, i64
  // CHECK: pto.mte_l0c_gm %l0c, %gm_f16, %n, %n, %n, %n, %n, %n, pre_quant(%fb, mode = qf322f16_pre_vec), pre_relu(%f32, mode = scalar_relu, clip = %f16), nz2nd, atomic(type = f16, op = add) : !pto.ptr<f32, l0c>, !pto.ptr<f16, gm>, i64, i64, i64, i64, i64, i64, !pto.ptr<f32, fb>, f32, f16
  pto.mte_l0c_gm %l0c, %gm_f16, %n, %n, %n, %n, %n, %n, pre_quant(%fb, mode = qf322f16_pre_vec), pre_relu(%f32, mode = scalar_relu, clip = %f16), nz2nd, atomic(type = f16, op = add) : !l0c, !gm_f16, i64, i64, i64, i64, i64, i64, !fb, f32, f16
  // CHECK: pto.mte_l0c_ub %l0c, %ub, %n, %n, %n, %n, dst_mode(%c1), pre_quant(%f32, mode = qf322f32_pre_scalar) : !pto.ptr<f32, l0c>, !pto.ptr<f32, ub>, i64, i64, i64, i64, i64, f32
  pto.mte_l0c_ub %l0c, %ub, %n, %n, %n, %n, dst_mode(%c1), pre_quant(%f32, mode = qf322f32_pre_scalar) : !l0c, !ub, i64, i64, i64, i64, i64, f32
  // CHECK: pto.mte_l0c_ub %l0c, %ub, %n, %c32, %n, %n, dst_mode(split_n), nz2nd : !pto.ptr<f32, l0c>, !pto.ptr<f32, ub>, i64, i64, i64, i64
  pto.mte_l0c_ub %l0c, %ub, %n, %c32, %n, %n, dst_mode(split_n), nz2nd : !l0c, !ub, i64, i64, i64, i64
  return
}

// -----

!l1 = !pto.ptr<f32, l1>
!l0c = !pto.ptr<f32, l0c>

func.func @refused(%l0c: !l0c, %l1: !l1, %n: i64, %f32: f32) {
  // expected-error @+1 {{when pre_quant_mode is f32_f16, qf322f16_pre_vec or qf322f16_pre_scalar, destination's element type}}
  pto.mte_l0c_l1 %l0c, %l1, %n, %n, %n, %n, pre_quant(%f32, mode = f32_f16) : !l0c, !l1, i64, i64, i64, i64, f32
  return
}

// -----

!l1 = !pto.ptr<f32, l1>
!l0c = !pto.ptr<f32, l0c>

func.func @refused(%l0c: !l0c, %l1: !l1, %n: i64, %f32: f32) {
  // expected-error @+1 {{when pre_quant_mode is a _vec mode, pre_quant must be a pointer, but it is f32}}
  pto.mte_l0c_l1 %l0c, %l1, %n, %n, %n, %n, pre_quant(%f32, mode = qf322f32_pre_vec) : !l0c, !l1, i64, i64, i64, i64, f32
  return
}

// -----

!l1 = !pto.ptr<f32, l1>
!l0c = !pto.ptr<f32, l0c>

func.func @refused(%l0c: !l0c, %l1: !l1, %n: i64) {
  // expected-error @+1 {{when pre_relu_mode is scalar_relu or vector_relu, pre_relu must be given}}
  pto.mte_l0c_l1 %l0c, %l1, %n, %n, %n, %n, pre_relu(mode = scalar_relu) : !l0c, !l1, i64, i64, i64, i64
  return
}

// -----

!l1 = !pto.ptr<f32, l1>
!l0c = !pto.ptr<f32, l0c>

func.func @refused(%l0c: !l0c, %l1: !l1, %n: i64, %f16: f16) {
  // expected-error @+1 {{when clip_value is given, the element types of destination and clip_value must be one of (f16,}}
  pto.mte_l0c_l1 %l0c, %l1, %n, %n, %n, %n, pre_relu(mode = no_relu, clip = %f16) : !l0c, !l1, i64, i64, i64, i64, f16
  return
}

// -----

!l1 = !pto.ptr<f32, l1>
!l0c = !pto.ptr<f32, l0c>

func.func @refused(%l0c: !l0c, %l1: !l1, %n: i64) {
  // expected-error @+1 {{when mode is nz2dn, when unit_flag is not off, loop0_src_stride must be a constant}}
  pto.mte_l0c_l1 %l0c, %l1, %n, %n, %n, %n, unit_flag(check_only), nz2dn(%n) : !l0c, !l1, i64, i64, i64, i64, i64
  return
}

// -----

!l1 = !pto.ptr<f32, l1>
!l0c = !pto.ptr<f32, l0c>

func.func @refused(%l0c: !l0c, %l1: !l1, %n: i64) {
  // expected-error @+1 {{when mode is not given, loop3_count must not be given}}
  pto.mte_l0c_l1 %l0c, %l1, %n, %n, %n, %n, loop3(%n, %n, %n) : !l0c, !l1, i64, i64, i64, i64, i64, i64, i64
  return
}

// -----

!l1 = !pto.ptr<f32, l1>
!l0c = !pto.ptr<f32, l0c>

func.func @refused(%l0c: !l0c, %l1: !l1, %n: i64) {
  // expected-error @+1 {{expected ':', found 'nz2nd'}}
  pto.mte_l0c_l1 %l0c, %l1, %n, %n, %n, %n, sat, nz2nd : !l0c, !l1, i64, i64, i64, i64
  return
}

// -----

!l1 = !pto.ptr<f32, l1>
!l0c = !pto.ptr<f32, l0c>

func.func @refused(%l0c: !l0c, %l1: !l1, %n: i64) {
  // expected-error @+1 {{expected ':', found 'sat'}}
  pto.mte_l0c_l1 %l0c, %l1, %n, %n, %n, %n, nz2nd sat : !l0c, !l1, i64, i64, i64, i64
  return
}

// -----

!l1 = !pto.ptr<f32, l1>
!l0c = !pto.ptr<f32, l0c>

func.func @refused(%l0c: !l0c, %l1: !l1, %n: i64) {
  // expected-error @+1 {{pto.mte_l0c_l1 cannot be atomic; only a store to gm can}}
  pto.mte_l0c_l1 %l0c, %l1, %n, %n, %n, %n, atomic(type = f32, op = add) : !l0c, !l1, i64, i64, i64, i64
  return
}

// -----

!ub = !pto.ptr<f32, ub>
!l0c = !pto.ptr<f32, l0c>

func.func @refused(%l0c: !l0c, %ub: !ub, %n: i64) {
  %c2 = arith.constant 2 : i64
  // expected-error @+1 {{when dst_mode is single, sub_blockid must be between 0 and 1, but it is 2}}
  pto.mte_l0c_ub %l0c, %ub, %n, %n, %n, %n, dst_mode(%c2) : !l0c, !ub, i64, i64, i64, i64, i64
  return
}

// -----

!ub = !pto.ptr<f32, ub>
!l0c = !pto.ptr<f32, l0c>

func.func @refused(%l0c: !l0c, %ub: !ub, %n: i64) {
  %c3 = arith.constant 3 : i64
  // expected-error @+1 {{when dst_mode is split_m, m must be a multiple of 2, but it is 3}}
  pto.mte_l0c_ub %l0c, %ub, %c3, %n, %n, %n, dst_mode(split_m) : !l0c, !ub, i64, i64, i64, i64
  return
}

// -----

!ub = !pto.ptr<f32, ub>
!l0c = !pto.ptr<f32, l0c>

func.func @refused(%l0c: !l0c, %ub: !ub, %n: i64) {
  // expected-error @+1 {{when dst_mode is not single, pre_relu_mode must not be given}}
  pto.mte_l0c_ub %l0c, %ub, %n, %n, %n, %n, dst_mode(split_m), pre_relu(mode = normal_relu) : !l0c, !ub, i64, i64, i64, i64
  return
}
