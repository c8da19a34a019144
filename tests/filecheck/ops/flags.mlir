// RUN: pto-opt %s --checks ops --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --split-input-file --emit generic | pto-opt - --checks ops --split-input-file | filecheck %s

func.func @legal(%i: index, %t: !pto.tile_buf<vec, 8x8xf32>, %p: !pto.ptr<f32>) {
  // CHECK: pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID1>]
  pto.set_flag["PIPE_MTE2", #pto.pipe<PIPE_V>, <EVENT_ID1>]
  // CHECK: pto.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID1>]
  pto.wait_flag[<PIPE_MTE2>, <PIPE_V>, "EVENT_ID1"]
  // CHECK: pto.set_flag_dyn[<PIPE_V>, <PIPE_MTE3>, %i]
  pto.set_flag_dyn[<PIPE_V>, <PIPE_MTE3>, %i]
  // CHECK: pto.wait_flag_dyn[<PIPE_V>, <PIPE_MTE3>, %i]
  pto.wait_flag_dyn[<PIPE_V>, <PIPE_MTE3>, %i]
  // CHECK: pto.record_event[#pto.pipe_event_type<TLOAD>, #pto.sync_op_type<TVEC>, <EVENT_ID0>]
  pto.record_event[#pto.pipe_event_type<TLOAD>, #pto.sync_op_type<TVEC>, <EVENT_ID0>]
  // CHECK: pto.wait_event[#pto.pipe_event_type<TLOAD>, #pto.sync_op_type<TVEC>, <EVENT_ID0>]
  pto.wait_event[#pto.pipe_event_type<TLOAD>, #pto.sync_op_type<TVEC>, #pto.event<EVENT_ID0>]
  // CHECK: pto.barrier <PIPE_ALL>
  pto.barrier #pto.pipe<PIPE_ALL>
  // CHECK: pto.barrier_sync[<TVEC>]
  pto.barrier_sync[<TVEC>]
  // CHECK: pto.tsync ins(%t : {{.*}})
  pto.tsync ins(%t : !pto.tile_buf<vec, 8x8xf32>)
  // CHECK: "pto.tsync"() : () -> ()
  "pto.tsync"() : () -> ()
  // CHECK: pto.get_buf[#pto.pipe_event_type<TLOAD>, 3, 0]
  pto.get_buf "TLOAD", 3
  // CHECK: pto.rls_buf "PIPE_MTE2", 3, 1
  pto.rls_buf[#pto.pipe<PIPE_MTE2>, 3, 1]
  // CHECK: pto.get_buf_dyn "PIPE_V", %i, 0
  pto.get_buf_dyn "PIPE_V", %i
  // CHECK: pto.rls_buf_dyn[#pto.sync_op_type<TVEC>, %i, 0]
  pto.rls_buf_dyn[#pto.sync_op_type<TVEC>, %i]
  // CHECK: pto.fence.barrier_all <gm>
  pto.fence.barrier_all <gm>
  // CHECK: pto.cmo.cacheinvalid all #pto.address_space<gm>
  pto.cmo.cacheinvalid all #pto.address_space<gm>
  // CHECK: pto.cmo.cacheinvalid %p single_cache_line : !pto.ptr<f32, gm>
  pto.cmo.cacheinvalid %p single_cache_line : !pto.ptr<f32>
  // CHECK: pto.cmo.cacheinvalid %p single_cache_line : !pto.ptr<f32, gm> {space = #pto.address_space<zero>}
  pto.cmo.cacheinvalid %p single_cache_line : !pto.ptr<f32> {space = #pto.address_space<zero>}
  return
}
