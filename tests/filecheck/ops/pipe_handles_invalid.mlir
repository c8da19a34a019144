// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics

!tile = !pto.tile_buf<mat, 16x16xf32>
!slot = !pto.tensor_view<8x16xf32>
func.func @illegal(%b: i32, %t: !tile, %ring: !slot, %given: !pto.pipe) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  %near = pto.initialize_l2l_pipe {dir_mask = 1, slot_size = 1024, slot_num = 4}(%b : i32) -> !pto.pipe
  %far = pto.initialize_l2g2l_pipe {dir_mask = 2, slot_size = 1024, slot_num = 8}(%ring : !slot) -> !pto.pipe
  // expected-error @below {{when dir_mask is 3, peer_local_addr must be given}}
  %0 = pto.initialize_l2l_pipe {dir_mask = 3, slot_size = 1024, slot_num = 4}(%b : i32) -> !pto.pipe
  // expected-error @below {{when dir_mask is not 3, flag_base must be between 0 and 14, but it is 15}}
  %1 = pto.initialize_l2l_pipe {dir_mask = 1, slot_size = 1024, slot_num = 4, flag_base = 15}(%b : i32) -> !pto.pipe
  // expected-error @below {{when local_addr is not given, local_slot_num must not be given}}
  %2 = pto.initialize_l2g2l_pipe {dir_mask = 1, slot_size = 1024, slot_num = 4, local_slot_num = 2}(%ring : !slot) -> !pto.pipe
  // expected-error @below {{pipe_handle's definition must be pto.initialize_l2l_pipe or pto.initialize_l2g2l_pipe, but it is a}}
  pto.tfree(%given : !pto.pipe) {split = 0}
  // expected-error @below {{tile's memory space must be acc or vec, but it is mat}}
  pto.tpush(%t, %near : !tile, !pto.pipe) {split = 0}
  // expected-error @below {{when split is 3 or 4, pipe_handle's definition must be pto.initialize_l2g2l_pipe, but it is}}
  pto.tpop(%t, %near : !tile, !pto.pipe) {split = 3}
  // expected-error @below {{when entry is a tensor view, pipe_handle's definition must be pto.initialize_l2g2l_pipe, but it is}}
  pto.talloc(%ring, %near : !slot, !pto.pipe) {split = 0}
  // expected-error @below {{when entry is a tensor view, when split is 0, entry's size in bytes (512) must be equal to the}}
  pto.talloc(%ring, %far : !slot, !pto.pipe) {split = 0}
  return
}
