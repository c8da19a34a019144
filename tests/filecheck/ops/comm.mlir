// RUN: pto-opt %s --checks ops --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --split-input-file --emit generic | pto-opt - --checks ops --split-input-file | filecheck %s

!row = !pto.partition_tensor_view<128xf32>
!signal = !pto.partition_tensor_view<1xi32>
!tile = !pto.tile_buf<vec, 1x128xf32>
func.func @legal(%a: !row, %b: !row, %t: !tile, %u: !tile, %s: !signal, %n: i32, %w: !pto.ptr<i8>) {
  // CHECK: pto.comm.tput(%a, %b, buf(%t, %u) : {{.*}}) {atomicType = #pto<atomic_type atomic_add>}
  pto.comm.tput(%a, %b, buf(%t, %u) : !row, !row, !tile, !tile) {atomicType = #pto<atomic_type atomic_add>}
  // CHECK: pto.comm.tget(%a, %b, buf(%t) : {{.*}})
  pto.comm.tget(%a, %b, buf(%t) : !row, !row, !tile)
  // CHECK: pto.comm.tnotify(%s, %n : {{.*}}, i32) {notifyOp = #pto<notify_op set>}
  pto.comm.tnotify(%s, %n : !signal, i32) {notifyOp = #pto<notify_op set>}
  // CHECK: pto.comm.twait(%s, %n : {{.*}}, i32) {cmp = #pto<wait_cmp ge>}
  pto.comm.twait(%s, %n : !signal, i32) {cmp = #pto<wait_cmp ge>}
  // CHECK: %ready = pto.comm.ttest(%s, %n : {{.*}}, i32) {cmp = #pto<wait_cmp eq>} -> i1
  %ready = pto.comm.ttest(%s, %n : !signal, i32) {cmp = #pto<wait_cmp eq>} -> i1
  // CHECK: pto.comm.tbroadcast(%a, recv(%t), group(%a, %b) : {{.*}}) {root = 1 : i32}
  pto.comm.tbroadcast(%a, recv(%t), group(%a, %b) : !row, !tile, !row, !row) {root = 1 : i32}
  // CHECK: pto.comm.tscatter(%a, recv(%t, %u), group(%b) : {{.*}}) {root = 0 : i32}
  pto.comm.tscatter(%a, recv(%t, %u), group(%b) : !row, !tile, !tile, !row) {root = 0 : i32}
  // CHECK: pto.comm.tgather(%a, recv(%t), group(%b) : {{.*}}) {root = 0 : i32}
  pto.comm.tgather(%a, recv(%t), group(%b) : !row, !tile, !row) {collEngine = #pto<coll_engine aiv>, root = 0 : i32}
  // CHECK: pto.comm.treduce(%a, %t, recv(%u), group(%b) : {{.*}}) {reduceOp = #pto<reduce_op sum>, root = 0 : i32}
  pto.comm.treduce(%a, %t, recv(%u), group(%b) : !row, !tile, !tile, !row) {reduceOp = #pto<reduce_op sum>, root = 0 : i32}
  // CHECK: %session = pto.comm.build_async_session(%t, %w : {{.*}}, !pto.ptr<i8, gm>) {sync_id = 7 : i32} -> !pto.async_session
  %session = pto.comm.build_async_session(%t, %w : !tile, !pto.ptr<i8>) {sync_id = 7 : i32} -> !pto.async_session
  // CHECK: %put = pto.comm.tput_async(%a, %b, %session : {{.*}}, !pto.async_session) -> !pto.async_event
  %put = pto.comm.tput_async(%a, %b, %session : !row, !row, !pto.async_session) -> !pto.async_event
  // CHECK: %get = pto.comm.tget_async(%a, %b, %session : {{.*}}, !pto.async_session) -> !pto.async_event
  %get = pto.comm.tget_async(%a, %b, %session : !row, !row, !pto.async_session) {dmaEngine = #pto<dma_engine sdma>} -> !pto.async_event
  // CHECK: %early = pto.comm.test_async_event(%put, %session : !pto.async_event, !pto.async_session) -> i1
  %early = pto.comm.test_async_event(%put, %session : !pto.async_event, !pto.async_session) -> i1
  // CHECK: %done = pto.comm.wait_async_event(%get, %session : !pto.async_event, !pto.async_session) -> i1
  %done = pto.comm.wait_async_event(%get, %session : !pto.async_event, !pto.async_session) -> i1
  // CHECK: %ctx = pto.make_prefetch_async_context(%w : !pto.ptr<i8, gm>) -> !pto.prefetch_async_context
  %ctx = pto.make_prefetch_async_context(%w : !pto.ptr<i8>) -> !pto.prefetch_async_context
  // CHECK: %own = pto.get_prefetch_async_session %ctx : !pto.prefetch_async_context -> !pto.async_session
  %own = pto.get_prefetch_async_session %ctx : !pto.prefetch_async_context -> !pto.async_session
  // CHECK: %warm = pto.tprefetch_async(%a, %ctx : {{.*}}, !pto.prefetch_async_context) -> !pto.async_event
  %warm = pto.tprefetch_async(%a, %ctx : !row, !pto.prefetch_async_context) -> !pto.async_event
  return
}
