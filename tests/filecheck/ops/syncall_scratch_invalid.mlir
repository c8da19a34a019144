// RUN: pto-opt %s --split-input-file --verify-diagnostics

!gm = !pto.partition_tensor_view<24xi32>
!ub = !pto.tile_buf<vec, 1x32xi32>
!l1 = !pto.tile_buf<mat, 1x32xi32>
!boxed = !pto.tile_buf<mat, 16x32xi32, blayout=col_major, slayout=row_major>
!float = !pto.tile_buf<vec, 1x32xf32>
#soft = #pto.sync_all_mode<soft>
#aiv = #pto.sync_core_type<aiv_only>
#mix = #pto.sync_core_type<mix>
func.func @illegal(%gm: !gm, %ub: !ub, %l1: !l1, %boxed: !boxed, %float: !float) {
  %used = arith.constant 4 : i32
  // expected-error @below {{when it is given scratch tiles, when core_type is mix, the number of scratch tiles must be 2, but}}
  pto.syncall(%gm, %ub : !gm, !ub) mode = #soft, core_type = #mix
  // expected-error @below {{when it is given scratch tiles, when core_type is mix, ub_scratch's memory space must be vec, but}}
  pto.syncall(%gm, %l1, %ub : !gm, !l1, !ub) mode = #soft, core_type = #mix
  // expected-error @below {{when it is given scratch tiles, when core_type is mix, l1_scratch's slayout must be none_box, but}}
  pto.syncall(%gm, %ub, %boxed : !gm, !ub, !boxed) mode = #soft, core_type = #mix
  // expected-error @below {{when it is given scratch tiles, when core_type is aiv_only, ub_scratch's element type must be i32,}}
  pto.syncall(%gm, %float : !gm, !float) mode = #soft, core_type = #aiv
  // expected-error @below {{the workspace must be a pointer, a tensor view or a partition view, but it is !pto.tile_buf<vec,}}
  pto.syncall(%ub, %ub : !ub, !ub) mode = #soft, core_type = #aiv
  // expected-error @below {{when it is given scratch tiles, the workspace's element count (24) must be at least (8 *}}
  pto.syncall(%gm, %ub, %used : !gm, !ub, i32) mode = #soft, core_type = #aiv
  // expected-error @below {{when mode is hard, gm_workspace must not be given}}
  pto.syncall(%gm, %ub : !gm, !ub) mode = #pto.sync_all_mode<hard>, core_type = #aiv
  return
}
