// RUN: pto-opt %s --checks ops --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --split-input-file --emit generic | pto-opt - --checks ops --split-input-file | filecheck %s

!tile = !pto.tile_buf<vec, 16x16xf32>
!slot = !pto.tensor_view<16x16xf32>
func.func @legal(%b: i32, %t: !tile, %ring: !slot, %lane: i64) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  // CHECK: %near = pto.initialize_l2l_pipe {dir_mask = 3, slot_size = 1024, slot_num = 4, flag_base = 12}(%b : i32, %b : i32) -> !pto.pipe
  %near = pto.initialize_l2l_pipe {dir_mask = 3, slot_size = 1024, slot_num = 4, flag_base = 12}(%b : i32, %b : i32) -> !pto.pipe
  // CHECK: pto.tpush(%t, %near : {{.*}}, !pto.pipe) {split = 1} aiv_subblockid(%lane)
  pto.tpush(%t, %near : !tile, !pto.pipe) {split = 1} aiv_subblockid(%lane)
  // CHECK: pto.tpop(%t, %near : {{.*}}, !pto.pipe) {split = 1}
  pto.tpop(%t, %near : !tile, !pto.pipe) {split = 1}
  // CHECK: pto.tfree(%near : !pto.pipe) {split = 1}
  pto.tfree(%near : !pto.pipe) {split = 1}
  // CHECK: %far = pto.initialize_l2g2l_pipe {dir_mask = 2, slot_size = 1024, slot_num = 8}(%ring : {{.*}}) {flag_base = 0 : i32} -> !pto.pipe
  %far = pto.initialize_l2g2l_pipe {dir_mask = 2, slot_size = 1024, slot_num = 8}(%ring : !slot) {flag_base = 0 : i32} -> !pto.pipe
  // CHECK: %entry = pto.declare_global -> {{.*}}
  %entry = pto.declare_global -> !slot
  // CHECK: pto.talloc(%entry, %far : {{.*}}, !pto.pipe) {split = 0}
  pto.talloc(%entry, %far : !slot, !pto.pipe) {split = 0}
  // CHECK: pto.tfree(%entry, %far : {{.*}}, !pto.pipe) {split = 0}
  pto.tfree(%entry, %far : !slot, !pto.pipe) {split = 0}
  return
}
