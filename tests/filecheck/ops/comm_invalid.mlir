// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics

!row = !pto.partition_tensor_view<128xf32>
!grid = !pto.partition_tensor_view<2x64xf32>
!open = !pto.partition_tensor_view<?xf32>
!tile = !pto.tile_buf<vec, 1x128xf32>
!half = !pto.tile_buf<vec, 1x128xf16>
func.func @illegal(%a: !row, %g: !grid, %o: !open, %t: !tile, %h: !half, %n: i32, %w: !pto.ptr<i8>, %session: !pto.async_session) {
  // expected-error @below {{dst's shape (128) must be written the same as src's shape (?)}}
  pto.comm.tput(%a, %o, buf(%t) : !row, !open, !tile)
  // expected-error @below {{ping's element type (f16) must be equal to src's element type (f32)}}
  pto.comm.tget(%a, %a, buf(%h) : !row, !row, !half)
  // expected-error @below {{pong (!pto.tile_buf<vec, 1x128xf16>) must be equal to ping (!pto.tile_buf<vec, 1x128xf32>)}}
  pto.comm.tget(%a, %a, buf(%t, %h) : !row, !row, !tile, !half)
  // expected-error @below {{signal's element type must be i32, but it is f32}}
  pto.comm.tnotify(%a, %n : !row, i32) {notifyOp = #pto<notify_op set>}
  // expected-error @below {{root (1) must be less than group's length (1)}}
  pto.comm.tbroadcast(%a, recv(%t), group(%a) : !row, !tile, !row) {root = 1 : i32}
  // expected-error @below {{group[1] (!pto.partition_tensor_view<2x64xf32>) must be equal to group[0]}}
  pto.comm.tgather(%a, recv(%t), group(%a, %g) : !row, !tile, !row, !grid) {root = 0 : i32}
  // expected-error @below {{src's shape must be static, but it is ?}}
  pto.comm.tscatter(%o, recv(%t), group(%a) : !open, !tile, !row) {root = 0 : i32}
  // expected-error @below {{sync_id must be between 0 and 7, but it is 8}}
  %0 = pto.comm.build_async_session(%t, %w : !tile, !pto.ptr<i8>) {sync_id = 8 : i32} -> !pto.async_session
  // expected-error @below {{dst's shape must be 1 in all but its last extent, but it is 2x64}}
  %1 = pto.comm.tput_async(%g, %g, %session : !grid, !grid, !pto.async_session) -> !pto.async_event
  return
}
