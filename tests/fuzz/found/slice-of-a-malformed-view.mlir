// pto-fuzz: {"property": "mangled-mlir", "options": {}}
"builtin.module"() ({
  "func.func"() <{function_type = (!pto.ptr<f32, gm>, !pto.ptr<f32, gm>, !pto.ptr<i8, gm>) -> (), sym_name = "vector"}> ({
  ^bb0(%a: !pto.ptr<f32, gm>, %b: !pto.ptr<f32, gm>, %space: !pto.ptr<i8, gm>):
    %at0 = "arith.constant"() <{value = 0 : i64}> : () -> i64
    %c128 = "arith.constant"() <{value = 128 : index}> : () -> index
    %c1 = "arith.constant"() <{value = 1 : index}> : () -> index
    %c0 = "arith.constant"() <{value = 0 : index}> : () -> index
    %at1024 = "arith.constant"() <{value = 1024 : i64}> : () -> i64
    %scratch0 = "pto.alloc_tile"(%at0) <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (i64) -> !pto.tile_buf<vec, 1x256xi8>
    %a_v = "pto.make_tensor_view"(%a, %c128, %c128, %c128, %c1) <{operandSegmentSizes = array<i32: 1, 2, 2>}> : (!pto.ptr<f32, gm>, index, index, index, index) -> !pto.tensor_view<?x?xf32>
    %a_w = "pto.partition_view"(%a_v, %c0, %c0, %c1, %c128) <{operandSegmentSizes = array<i32: 1, 2, 2>}> : (!pto.tensor_view<?x?xf32>, index, index, index, index) -> !pto.partition_tensor_view<1x128xf32>
    %b_v = "pto.make_tensor_view"(%b, %c128, %c128, %c128, %c1) <{operandSegmentSizes = array<i32: 0, 2, 2>}> : (!pto.ptr<f32, gm>, index, index, index, index) -> !pto.tensor_view<?x?xf32>
    %b_w = "pto.partition_view"(%b_v, %c0, %c0, %c1, %c128) <{operandSegmentSizes = array<i32: 1, 2, 2>}> : (!pto.tensor_view<?x?xf32>, index, index, index, index) -> !pto.partition_tensor_view<1x128xf32>
    %row = "pto.alloc_tile"(%at1024) <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (i64) -> !pto.tile_buf<vec, 1x128xf32>
    %s = "pto.comm.build_async_session"(%scratch0, %space) : (!pto.tile_buf<vec, 1x256xi8>, !pto.ptr<i8, gm>) -> !pto.async_session
    %e = "pto.comm.tget_async"(%a_w, %b_w, %s) : (!pto.partition_tensor_view<1x128xf32>, !pto.partition_tensor_view<1x128xf32>, !pto.async_session) -> !pto.async_event
    %done = "pto.comm.wait_async_event"(%e, %s) : (!pto.async_event, !pto.async_session) -> i1
    "pto.tload"(%a_w, %row) <{operandSegmentSizes = array<i32: 1, 1, 0, 0, 0, 0>}> : (!pto.partition_tensor_view<1x128xf32>, !pto.tile_buf<vec, 1x128xf32>) -> ()
    "func.return"() : () -> ()
  }) {pto.kernel_kind = #pto.kernel_kind<vector>} : () -> ()
}) {pto.target_arch = "a3"} : () -> ()
