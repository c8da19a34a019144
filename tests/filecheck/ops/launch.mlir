// RUN: pto-opt %s --checks ops --ignore not-in-ptoas --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --ignore not-in-ptoas --split-input-file --emit generic | pto-opt - --checks ops --ignore not-in-ptoas --split-input-file | filecheck %s

func.func @kernel(%n: index) {
  %c1 = arith.constant 1 : index
  // CHECK: pto.parallel_for %i = %c1 to %n step %c1 {
  pto.parallel_for %i = %c1 to %n step %c1 {
    %j = arith.addi %i, %i : index
  } {parallel_stride_pattern = true}
  // CHECK: pto.parallel_for %k = %c1 to %n step %n {
  pto.parallel_for %k = %c1 to %n step %n {
  }
  return
}
func.func @host(%n: index) {
  // CHECK: pto.spmd_launch @kernel(%n) {core_num = 4, sync_start = true} : (index) -> ()
  pto.spmd_launch @kernel(%n) {core_num = 4, sync_start = true} : (index) -> ()
  // CHECK: pto.spmd_launch [@cube, @vector]() {core_num = 24 : i32, note} : () -> ()
  pto.spmd_launch [@cube, @vector]() {core_num = 24 : i32, note} : () -> ()
  return
}
