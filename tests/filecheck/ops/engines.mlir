// RUN: pto-opt %s --checks ops --ignore not-in-ptoas --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --ignore not-in-ptoas --split-input-file --emit generic | pto-opt - --checks ops --ignore not-in-ptoas --split-input-file | filecheck %s

!row = !pto.partition_tensor_view<128xf32>
!tile = !pto.tile_buf<vec, 1x128xf32>
module attributes {pto.target_arch = "a5"} {
  func.func @legal(%a: !row, %t: !tile, %w: !pto.ptr<i8>) {
    // CHECK: %session = pto.comm.build_async_session(%t, %w : {{.*}}, !pto.ptr<i8, gm>) {dmaEngine = #pto<dma_engine urma>} -> !pto.async_session
    %session = pto.comm.build_async_session(%t, %w : !tile, !pto.ptr<i8>) {dmaEngine = #pto<dma_engine urma>} -> !pto.async_session
    // CHECK: %put = pto.comm.tput_async(%a, %a, %session : {{.*}}, !pto.async_session) {dmaEngine = #pto<dma_engine urma>} -> !pto.async_event
    %put = pto.comm.tput_async(%a, %a, %session : !row, !row, !pto.async_session) {dmaEngine = #pto<dma_engine urma>} -> !pto.async_event
    // CHECK: pto.comm.tgather(%a, recv(%t), group(%a) : {{.*}}) {collEngine = #pto<coll_engine ccu>, root = 0 : i32}
    pto.comm.tgather(%a, recv(%t), group(%a) : !row, !tile, !row) {collEngine = #pto<coll_engine ccu>, root = 0 : i32}
    return
  }
}
