// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!l0a = !pto.ptr<f32, l0a>
!l0a_fp4 = !pto.ptr<!pto.f4E2M1x2, l0a>
!l0b = !pto.ptr<f32, l0b>
!l0b_fp4 = !pto.ptr<!pto.f4E2M1x2, l0b>
!l0c = !pto.ptr<f32, l0c>
!bt = !pto.ptr<f32, bt>

func.func @legal(%l0a: !l0a, %l0b: !l0b, %l0c: !l0c, %n: i64, %bt: !bt, %l0a_fp4: !l0a_fp4, %l0b_fp4: !l0b_fp4) {
  // CHECK: pto.mad %l0a, %l0b, %l0c, %n, %n, %n : !pto.ptr<f32, l0a>, !pto.ptr<f32, l0b>, !pto.ptr<f32, l0c>, i64, i64, i64
  pto.mad %l0a, %l0b, %l0c, %n, %n, %n : !l0a, !l0b, !l0c, i64, i64, i64
  // CHECK: pto.mad_acc %l0a, %l0b, %l0c, %n, %n, %n : !pto.ptr<f32, l0a>, !pto.ptr<f32, l0b>, !pto.ptr<f32, l0c>, i64, i64, i64
  pto.mad_acc %l0a, %l0b, %l0c, %n, %n, %n : !l0a, !l0b, !l0c, i64, i64, i64
  // CHECK: pto.mad_bias %l0a, %l0b, %l0c, %bt, %n, %n, %n unit_flag(check_and_set) disable_gemv nosat tf32_mode(round_away) n_dir : !pto.ptr<f32, l0a>, !pto.ptr<f32, l0b>, !pto.ptr<f32, l0c>, !pto.ptr<f32, bt>, i64, i64, i64
  pto.mad_bias %l0a, %l0b, %l0c, %bt, %n, %n, %n unit_flag(check_and_set) disable_gemv nosat tf32_mode(round_away) n_dir : !l0a, !l0b, !l0c, !bt, i64, i64, i64
  // CHECK: pto.mad %l0a, %l0b, %l0c, %n, %n, %n sat :
  pto.mad %l0a %l0b %l0c %n %n %n sat : !l0a, !l0b, !l0c, i64, i64, i64
  // CHECK: pto.mad_mx %l0a_fp4, %l0b_fp4, %l0c, %n, %n, %n : !pto.ptr<!pto.f4E2M1x2, l0a>, !pto.ptr<!pto.f4E2M1x2, l0b>, !pto.ptr<f32, l0c>, i64, i64, i64
  pto.mad_mx %l0a_fp4, %l0b_fp4, %l0c, %n, %n, %n : !l0a_fp4, !l0b_fp4, !l0c, i64, i64, i64
  // CHECK: pto.mad_mx_acc %l0a_fp4, %l0b_fp4, %l0c, %n, %n, %n : !pto.ptr<!pto.f4E2M1x2, l0a>, !pto.ptr<!pto.f4E2M1x2, l0b>, !pto.ptr<f32, l0c>, i64, i64, i64
  pto.mad_mx_acc %l0a_fp4, %l0b_fp4, %l0c, %n, %n, %n : !l0a_fp4, !l0b_fp4, !l0c, i64, i64, i64
  // CHECK: pto.mad_mx_bias %l0a_fp4, %l0b_fp4, %l0c, %bt, %n, %n, %n : !pto.ptr<!pto.f4E2M1x2, l0a>, !pto.ptr<!pto.f4E2M1x2, l0b>, !pto.ptr<f32, l0c>, !pto.ptr<f32, bt>, i64, i64, i64
  pto.mad_mx_bias %l0a_fp4, %l0b_fp4, %l0c, %bt, %n, %n, %n : !l0a_fp4, !l0b_fp4, !l0c, !bt, i64, i64, i64
  // CHECK: pto.mad_raw %l0a, %l0b, %l0c, %n : !pto.ptr<f32, l0a>, !pto.ptr<f32, l0b>, !pto.ptr<f32, l0c>, i64
  pto.mad_raw %l0a, %l0b, %l0c, %n : !l0a, !l0b, !l0c, i64
  // CHECK: pto.mad_bias_raw %l0a, %l0b, %l0c, %bt, %n : !pto.ptr<f32, l0a>, !pto.ptr<f32, l0b>, !pto.ptr<f32, l0c>, !pto.ptr<f32, bt>, i64
  pto.mad_bias_raw %l0a, %l0b, %l0c, %bt, %n : !l0a, !l0b, !l0c, !bt, i64
  // CHECK: pto.mad_mx_raw %l0a_fp4, %l0b_fp4, %l0c, %n : !pto.ptr<!pto.f4E2M1x2, l0a>, !pto.ptr<!pto.f4E2M1x2, l0b>, !pto.ptr<f32, l0c>, i64
  pto.mad_mx_raw %l0a_fp4, %l0b_fp4, %l0c, %n : !l0a_fp4, !l0b_fp4, !l0c, i64
  // CHECK: pto.mad_mx_bias_raw %l0a_fp4, %l0b_fp4, %l0c, %bt, %n : !pto.ptr<!pto.f4E2M1x2, l0a>, !pto.ptr<!pto.f4E2M1x2, l0b>, !pto.ptr<f32, l0c>, !pto.ptr<f32, bt>, i64
  pto.mad_mx_bias_raw %l0a_fp4, %l0b_fp4, %l0c, %bt, %n : !l0a_fp4, !l0b_fp4, !l0c, !bt, i64
  return
}

// -----

!l0a = !pto.ptr<f32, l0a>
!l0b = !pto.ptr<f32, l0b>
!l0c = !pto.ptr<f32, l0c>

func.func @refused(%l0b: !l0b, %l0a: !l0a, %l0c: !l0c, %n: i64) {
  // expected-error @+1 {{lhs's memory must be l0a, but it is l0b}}
  pto.mad %l0b, %l0a, %l0c, %n, %n, %n : !l0b, !l0a, !l0c, i64, i64, i64
  return
}

// -----

!l0a = !pto.ptr<f32, l0a>
!l0b = !pto.ptr<f32, l0b>
!l0c = !pto.ptr<f32, l0c>

func.func @refused(%l0a: !l0a, %l0b: !l0b, %l0c: !l0c, %n: i64) {
  // expected-error @+1 {{lhs's element type must be f8E4M3FN, f8E5M2 or a packed fp4, but it is f32}}
  pto.mad_mx %l0a, %l0b, %l0c, %n, %n, %n : !l0a, !l0b, !l0c, i64, i64, i64
  return
}

// -----

!l0a_fp4 = !pto.ptr<!pto.f4E2M1x2, l0a>
!l0b_fp4 = !pto.ptr<!pto.f4E2M1x2, l0b>
!l0c = !pto.ptr<f32, l0c>

func.func @refused(%l0a_fp4: !l0a_fp4, %l0b_fp4: !l0b_fp4, %l0c: !l0c, %n: i64) {
  // expected-error @+1 {{when tf32_mode is given, lhs's element type must be f32, but it is !pto.f4E2M1x2}}
  pto.mad %l0a_fp4, %l0b_fp4, %l0c, %n, %n, %n tf32_mode(round_even) : !l0a_fp4, !l0b_fp4, !l0c, i64, i64, i64
  return
}

// -----

!l0a = !pto.ptr<f32, l0a>
!l0b = !pto.ptr<f32, l0b>
!l0c = !pto.ptr<f32, l0c>

func.func @refused(%l0a: !l0a, %l0b: !l0b, %l0c: !l0c, %n: i64) {
  // expected-error @+1 {{expected ':', found 'sat'}}
  pto.mad %l0a, %l0b, %l0c, %n, %n, %n n_dir sat : !l0a, !l0b, !l0c, i64, i64, i64
  return
}
