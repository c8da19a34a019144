// Copy 256 floats to another rank over URMA, on an A5, and then add 1 to that rank's signal.
//
// %remote and %signal point into the other rank's memory. %workspace belongs to the session.
!data = !pto.partition_tensor_view<256xf32>
!flag = !pto.partition_tensor_view<1xi32>
!scratch = !pto.tile_buf<vec, 1x256xi8>

module attributes {pto.target_arch = "a5"} {
  func.func @async_put(%local: !pto.ptr<f32>, %remote: !pto.ptr<f32>, %signal: !pto.ptr<i32>, %workspace: !pto.ptr<i8>) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c256 = arith.constant 256 : index
    %one = arith.constant 1 : i32
    %at0 = arith.constant 0 : i64
    %local_view = pto.make_tensor_view %local, shape = [%c256], strides = [%c1] : !pto.tensor_view<?xf32>
    %remote_view = pto.make_tensor_view %remote, shape = [%c256], strides = [%c1] : !pto.tensor_view<?xf32>
    %signal_view = pto.make_tensor_view %signal, shape = [%c1], strides = [%c1] : !pto.tensor_view<?xi32>
    %from = pto.partition_view %local_view, offsets = [%c0], sizes = [%c256] : !pto.tensor_view<?xf32> -> !data
    %to = pto.partition_view %remote_view, offsets = [%c0], sizes = [%c256] : !pto.tensor_view<?xf32> -> !data
    %arrived = pto.partition_view %signal_view, offsets = [%c0], sizes = [%c1] : !pto.tensor_view<?xi32> -> !flag
    %scratch = pto.alloc_tile addr = %at0 : !scratch

    %session = pto.comm.build_async_session(%scratch, %workspace : !scratch, !pto.ptr<i8>) {dmaEngine = #pto<dma_engine urma>} -> !pto.async_session
    %event = pto.comm.tput_async(%to, %from, %session : !data, !data, !pto.async_session) {dmaEngine = #pto<dma_engine urma>} -> !pto.async_event
    // The signal must not overtake the data.
    %done = pto.comm.wait_async_event(%event, %session : !pto.async_event, !pto.async_session) -> i1
    pto.fence.barrier_all #pto.fence_scope<gm>
    pto.comm.tnotify(%arrived, %one : !flag, i32) {notifyOp = #pto<notify_op atomic_add>}
    pto.barrier <PIPE_ALL>
    return
  }
}
