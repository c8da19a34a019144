// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!l1 = !pto.ptr<f32, l1>
!l1_fp4 = !pto.ptr<!pto.f4E2M1x2, l1>
!l0a = !pto.ptr<f32, l0a>
!l0a_fp4 = !pto.ptr<!pto.f4E2M1x2, l0a>
!l0b = !pto.ptr<f32, l0b>
!l0b_fp4 = !pto.ptr<!pto.f4E2M1x2, l0b>

func.func @legal(%l1: !l1, %l0a: !l0a, %n: i64, %l0b: !l0b, %l1_fp4: !l1_fp4, %l0a_fp4: !l0a_fp4, %l0b_fp4: !l0b_fp4) {
  %c4 = arith.constant 4 : i64
  %c2 = arith.constant 2 : i64
  %c1 = arith.constant 1 : i64
  %c3 = arith.constant 3 : i64
  // CHECK: pto.load_cbuf_to_ca %l1, %l0a, %n, %n, %n, %n, %n, %n : !pto.ptr<f32, l1>, !pto.ptr<f32, l0a>, i64, i64, i64, i64, i64, i64
  pto.load_cbuf_to_ca %l1, %l0a, %n, %n, %n, %n, %n, %n : !l1, !l0a, i64, i64, i64, i64, i64, i64
  // CHECK: pto.load_cbuf_to_cb %l1, %l0b, %n, %n, %n, %n, %n, %n {transpose = true} : !pto.ptr<f32, l1>, !pto.ptr<f32, l0b>, i64, i64, i64, i64, i64, i64
  pto.load_cbuf_to_cb %l1, %l0b, %n, %n, %n, %n, %n, %n {transpose = true} : !l1, !l0b, i64, i64, i64, i64, i64, i64
  // CHECK: pto.load_cbuf_to_ca_s4 %l1_fp4, %l0a_fp4, %n, %n, %n, %n, %n, %n, %n : !pto.ptr<!pto.f4E2M1x2, l1>, !pto.ptr<!pto.f4E2M1x2, l0a>, i64, i64, i64, i64, i64, i64, i64
  pto.load_cbuf_to_ca_s4 %l1_fp4, %l0a_fp4, %n, %n, %n, %n, %n, %n, %n : !l1_fp4, !l0a_fp4, i64, i64, i64, i64, i64, i64, i64
  // CHECK: pto.load_cbuf_to_cb_s4 %l1_fp4, %l0b_fp4, %n, %n, %n, %n, %n, %n, %n : !pto.ptr<!pto.f4E2M1x2, l1>, !pto.ptr<!pto.f4E2M1x2, l0b>, i64, i64, i64, i64, i64, i64, i64
  pto.load_cbuf_to_cb_s4 %l1_fp4, %l0b_fp4, %n, %n, %n, %n, %n, %n, %n : !l1_fp4, !l0b_fp4, i64, i64, i64, i64, i64, i64, i64
  // CHECK: pto.load_cbuf_to_ca_mx %l1, %l0a, %n, %n, %n, %n, %n, %n : !pto.ptr<f32, l1>, !pto.ptr<f32, l0a>, i64, i64, i64, i64, i64, i64
  pto.load_cbuf_to_ca_mx %l1, %l0a, %n, %n, %n, %n, %n, %n : !l1, !l0a, i64, i64, i64, i64, i64, i64
  // CHECK: pto.load_cbuf_to_cb_mx %l1, %l0b, %n, %n, %n, %n, %n, %n : !pto.ptr<f32, l1>, !pto.ptr<f32, l0b>, i64, i64, i64, i64, i64, i64
  pto.load_cbuf_to_cb_mx %l1, %l0b, %n, %n, %n, %n, %n, %n : !l1, !l0b, i64, i64, i64, i64, i64, i64
  // CHECK: pto.mte_l1_l0a %l1, %l0a, %n, %n, %n, %n {transpose = true} : !pto.ptr<f32, l1>, !pto.ptr<f32, l0a>, i64, i64, i64, i64
  pto.mte_l1_l0a %l1, %l0a, %n, %n, %n, %n {transpose = true} : !l1, !l0a, i64, i64, i64, i64
  // CHECK: pto.mte_l1_l0b %l1, %l0b, %n, %n, %n, %n, %n, %n {transpose = true} : !pto.ptr<f32, l1>, !pto.ptr<f32, l0b>, i64, i64, i64, i64, i64, i64
  pto.mte_l1_l0b %l1, %l0b, %n, %n, %n, %n, %n, %n {transpose = true} : !l1, !l0b, i64, i64, i64, i64, i64, i64
  // CHECK: pto.mte_l1_l0a_mx %l1, %l0a, %n, %n, %n, %n, %n, %n : !pto.ptr<f32, l1>, !pto.ptr<f32, l0a>, i64, i64, i64, i64, i64, i64
  pto.mte_l1_l0a_mx %l1, %l0a, %n, %n, %n, %n, %n, %n : !l1, !l0a, i64, i64, i64, i64, i64, i64
  // CHECK: pto.mte_l1_l0b_mx %l1, %l0b, %c1, %c2, %c3, %c4 :
  pto.mte_l1_l0b_mx %l1, %l0b, start_col(%c4), n(%c2), k(%c1), start_row(%c3) : !l1, !l0b, i64, i64, i64, i64
  return
}

// -----

!l1 = !pto.ptr<f32, l1>
!l0a = !pto.ptr<f32, l0a>

func.func @refused(%l1: !l1, %l0a: !l0a, %n: i64) {
  %c0 = arith.constant 0 : i64
  // expected-error @+1 {{m_step must be between 1 and 255, but it is 0}}
  pto.load_cbuf_to_ca %l1, %l0a, %n, %n, %c0, %n, %n, %n : !l1, !l0a, i64, i64, i64, i64, i64, i64
  return
}

// -----

!l1_fp4 = !pto.ptr<!pto.f4E2M1x2, l1>
!l0a_fp4 = !pto.ptr<!pto.f4E2M1x2, l0a>

func.func @refused(%l1_fp4: !l1_fp4, %l0a_fp4: !l0a_fp4, %n: i64) {
  // expected-error @+1 {{source's element type must not be a packed fp4, but it is !pto.f4E2M1x2}}
  pto.load_cbuf_to_ca %l1_fp4, %l0a_fp4, %n, %n, %n, %n, %n, %n : !l1_fp4, !l0a_fp4, i64, i64, i64, i64, i64, i64
  return
}

// -----

!l1 = !pto.ptr<f32, l1>
!l0b = !pto.ptr<f32, l0b>

func.func @refused(%l1: !l1, %l0b: !l0b, %n: i64) {
  // expected-error @+1 {{destination's memory must be l0a, but it is l0b}}
  pto.mte_l1_l0a %l1, %l0b, %n, %n, %n, %n : !l1, !l0b, i64, i64, i64, i64
  return
}

// -----

!l1 = !pto.ptr<f32, l1>
!l0a = !pto.ptr<f32, l0a>

func.func @refused(%l1: !l1, %l0a: !l0a, %n: i64) {
  // expected-error @+1 {{when m is given, start_row must be given}}
  pto.mte_l1_l0a %l1, %l0a, m(%n), k(%n) : !l1, !l0a, i64, i64
  return
}

// -----

!l1 = !pto.ptr<f32, l1>
!l0a = !pto.ptr<f32, l0a>

func.func @refused(%l1: !l1, %l0a: !l0a, %n: i64) {
  // expected-error @+1 {{when m is given, m_step must not be given}}
  pto.mte_l1_l0a %l1, %l0a, m(%n), k(%n), start_row(%n), start_col(%n), m_step(%n) : !l1, !l0a, i64, i64, i64, i64, i64
  return
}

// -----

!l1 = !pto.ptr<f32, l1>
!l0a = !pto.ptr<f32, l0a>

func.func @refused(%l0a: !l0a, %n: i64) {
  %c16 = arith.constant 16 : i64
  %p = pto.castptr %c16 : i64 -> !l1
  // expected-error @+1 {{source's address must be a multiple of 32, but it is 16}}
  pto.mte_l1_l0a_mx %p, %l0a, %n, %n, %n, %n : !l1, !l0a, i64, i64, i64, i64
  return
}
