// RUN: pto-opt %s --split-input-file --verify-diagnostics

func.func @illegal(%n: index) {
  %c0 = arith.constant 0 : index
  // expected-error @below {{core_num must be given, as an integer, and not a boolean}}
  pto.spmd_launch @kernel() : () -> ()
  // expected-error @below {{core_num must be more than 0, but it is 0}}
  pto.spmd_launch @kernel() {core_num = 0} : () -> ()
  // expected-error @below {{core_num must be an integer, and not a boolean, but it is true}}
  pto.spmd_launch @kernel() {core_num = true} : () -> ()
  // expected-error @below {{sync_start must be true or false, but it is 1 : i64}}
  pto.spmd_launch @kernel() {core_num = 4, sync_start = 1} : () -> ()
  // expected-error @below {{the op must not be marked `pragma_parallel_stride_pattern`}}
  pto.spmd_launch @kernel() {core_num = 4, pragma_parallel_stride_pattern = true} : () -> ()
  // expected-error @below {{step must be more than 0, but it is 0}}
  pto.parallel_for %i = %c0 to %n step %c0 {}
  // expected-error @below {{parallel_stride_pattern must be true or false, but it is 1 : i64}}
  pto.parallel_for %i = %c0 to %n step %n {} {parallel_stride_pattern = 1}
  // expected-error @below {{the op must not be marked `pragma_parallel_barrier_when_finish`}}
  pto.parallel_for %i = %c0 to %n step %n {} {pragma_parallel_barrier_when_finish}
  // expected-error @below {{the op must be given a body with one argument, an index}}
  "pto.parallel_for"(%c0, %n, %n) ({^body(%i: i32):}) : (index, index, index) -> ()
  return
}

// -----

func.func @three() {
  // expected-error @below {{callee must be a symbol, or a pair [@cube_kernel, @vector_kernel], but it is [@a, @b, @c]}}
  pto.spmd_launch [@a, @b, @c]() {core_num = 4} : () -> ()
  return
}
