// RUN: pto-opt %s --checks ops --ignore not-in-ptoas --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --ignore not-in-ptoas --split-input-file --emit generic | pto-opt - --checks ops --ignore not-in-ptoas --split-input-file | filecheck %s

!gm = !pto.partition_tensor_view<24xi32>
!ub = !pto.tile_buf<vec, 1x32xi32>
!l1 = !pto.tile_buf<mat, 1x32xi32>
#soft = #pto.sync_all_mode<soft>
func.func @legal(%gm: !gm, %ub: !ub, %l1: !l1) {
  %used = arith.constant 3 : i32
  // CHECK: pto.syncall(%gm, %ub : {{.*}}) mode = #pto.sync_all_mode<soft>, core_type = #pto.sync_core_type<aiv_only>
  pto.syncall(%gm, %ub : !gm, !ub) mode = #soft, core_type = #pto.sync_core_type<aiv_only>
  // CHECK: pto.syncall(%gm, %l1, %used : {{.*}}, i32) mode = #pto.sync_all_mode<soft>, core_type = #pto.sync_core_type<aic_only>
  pto.syncall(%gm, %l1, %used : !gm, !l1, i32) mode = #soft, core_type = #pto.sync_core_type<aic_only>
  // CHECK: pto.syncall(%gm, %ub, %l1, %used : {{.*}}, i32) mode = #pto.sync_all_mode<soft>, core_type = #pto.sync_core_type<mix>
  pto.syncall(%gm, %ub, %l1, %used : !gm, !ub, !l1, i32) mode = #soft, core_type = #pto.sync_core_type<mix>
  // CHECK: pto.syncall(%gm, %l1, %used : {{.*}}, i32) mode = #pto.sync_all_mode<soft>, core_type = #pto.sync_core_type<aic_only>
  "pto.syncall"(%gm, %l1, %used) <{core_type = #pto.sync_core_type<aic_only>, mode = #soft, operandSegmentSizes = array<i32: 1, 0, 1, 1>}> : (!gm, !l1, i32) -> ()
  return
}
