// RUN: pto-opt %s --checks ops --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --split-input-file --emit generic | pto-opt - --checks ops --split-input-file | filecheck %s

func.func @legal(%i: index, %n: i32, %ffts: !pto.ptr<i64>, %gm: !pto.partition_tensor_view<16xui32>) {
  // CHECK: pto.set_ffts %ffts : <i64, gm>
  pto.set_ffts %ffts : !pto.ptr<i64>
  // CHECK: pto.sync.set <PIPE_S>, 20 {ffts_mode = 1 : i32}
  pto.sync.set <PIPE_S>, 20 {ffts_mode = 1 : i32}
  // CHECK: pto.sync.wait <PIPE_V>, %i
  pto.sync.wait #pto.pipe<PIPE_V>, %i
  // CHECK: pto.set_cross_block <PIPE_MTE3>, 1 {ffts_mode = 0 : i32}
  pto.set_cross_block <PIPE_MTE3>, 1
  // CHECK: pto.wait_cross_block <PIPE_MTE2>, 1
  pto.wait_cross_block <PIPE_MTE2>, 1
  // CHECK: pto.set_intra_block <PIPE_FIX>, 15
  pto.set_intra_block <PIPE_FIX>, 15
  // CHECK: pto.wait_intra_block <PIPE_V>, %i
  pto.wait_intra_block <PIPE_V>, %i
  // CHECK: pto.syncall() mode = #pto.sync_all_mode<hard>, core_type = #pto.sync_core_type<mix>
  pto.syncall() mode = #pto.sync_all_mode<hard>, core_type = #pto.sync_core_type<mix>
  // CHECK: pto.syncall(%gm, %n : {{.*}}, i32) mode = #pto.sync_all_mode<soft>, core_type = #pto.sync_core_type<aiv_only>
  pto.syncall(%gm, %n : !pto.partition_tensor_view<16xui32>, i32) mode = #pto.sync_all_mode<soft>, core_type = #pto.sync_core_type<aiv_only>
  return
}
