// RUN: pto-opt %s --split-input-file --verify-diagnostics

!row = !pto.partition_tensor_view<128xf32>
!tile = !pto.tile_buf<vec, 1x128xf32>
func.func @on_a3(%a: !row, %t: !tile, %session: !pto.async_session) {
  // expected-error @below {{pto.comm.tget_async on A2/A3: dmaEngine must be sdma, but it is rdma}}
  %0 = pto.comm.tget_async(%a, %a, %session : !row, !row, !pto.async_session) {dmaEngine = #pto<dma_engine rdma>} -> !pto.async_event
  // expected-error @below {{pto.comm.tgather on A2/A3: collEngine must be aiv, but it is ccu}}
  pto.comm.tgather(%a, recv(%t), group(%a) : !row, !tile, !row) {collEngine = #pto<coll_engine ccu>, root = 0 : i32}
  return
}

// -----

!huge = !pto.partition_tensor_view<67108865xf32>
!small = !pto.tile_buf<vec, 1x32xi8>
module attributes {pto.target_arch = "a5"} {
  func.func @limits(%a: !huge, %t: !small, %w: !pto.ptr<i8>) {
    // expected-error @below {{when dmaEngine is rdma, scratch's size in bytes must be at least 64, but it is 32}}
    %session = pto.comm.build_async_session(%t, %w : !small, !pto.ptr<i8>) {dmaEngine = #pto<dma_engine rdma>} -> !pto.async_session
    // expected-error @below {{when dmaEngine is urma, src's size in bytes must be at most 268435456, but it is 268435460}}
    %0 = pto.comm.tput_async(%a, %a, %session : !huge, !huge, !pto.async_session) {dmaEngine = #pto<dma_engine urma>} -> !pto.async_event
    // expected-error @below {{dmaEngine must be a #pto.dma_engine case, but it is "urma"}}
    %1 = pto.comm.tput_async(%a, %a, %session : !huge, !huge, !pto.async_session) {dmaEngine = "urma"} -> !pto.async_event
    return
  }
}
