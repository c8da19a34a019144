// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

func.func @legal(%n: i64, %i32: i32) attributes {pto.simt_entry} {
  %one = arith.constant 1 : i32
  // CHECK: pto.resume {slot = 0 : i64} : i64
  %r0 = pto.resume {slot = 0 : i64} : i64
  // CHECK: pto.resume {slot = 2 : i64} : f32
  %r1 = pto.resume {slot = 2 : i64} : f32
  // CHECK: pto.keep %n {slot = 120 : i64} : i64
  pto.keep %n {slot = 120 : i64} : i64
  // CHECK: pto.keep %i32 {slot = 122 : i64} : i32
  pto.keep %i32 {slot = 122 : i64} : i32
  pto.syncthreads
  return
}

// -----

func.func @refused(%i32: i32) {
  // expected-error @+1 {{the op must be inside a pto.simt_entry function or a pto.section.simt}}
  pto.keep %i32 {slot = 0 : i64} : i32
  return
}

// -----

func.func @refused(%i32: i32) attributes {pto.simt_entry} {
  // expected-error @+1 {{slot must be between 0 and 122, but it is 123}}
  pto.keep %i32 {slot = 123 : i64} : i32
  return
}

// -----

func.func @refused(%n: i64) attributes {pto.simt_entry} {
  // expected-error @+1 {{when payload's element width in bits is 64, slot must be a multiple of 2, but it is 1}}
  pto.keep %n {slot = 1 : i64} : i64
  return
}

// -----

func.func @refused(%n: i64, %i32: i32) attributes {pto.simt_entry} {
  pto.keep %n {slot = 0 : i64} : i64
  // expected-error @+1 {{the op must be the only one of its run to use its slots (a 64-bit value takes two)}}
  pto.keep %i32 {slot = 1 : i64} : i32
  return
}

// -----

func.func @refused(%i32: i32) attributes {pto.simt_entry} {
  // expected-error @+1 {{the op must be at the end of its function or section, but for pto.keep and then pto.syncthreads}}
  pto.keep %i32 {slot = 0 : i64} : i32
  pto.threadfence
  return
}

// -----

func.func @refused() attributes {pto.simt_entry} {
  pto.threadfence
  // expected-error @+1 {{the op must be at the start of its block, but for constants and then pto.resume}}
  %r = pto.resume {slot = 0 : i64} : i32
  return
}
