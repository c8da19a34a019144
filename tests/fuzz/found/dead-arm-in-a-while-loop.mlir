// pto-fuzz: {"property": "control-flow-changes-no-verdict", "options": {"entry": ["vector"], "rewrites": [["for-as-while", 0, 1], ["for-as-while", 0, 1]]}}
module attributes {pto.target_arch = "a3"} {
func.func @vector(%n: index, %m: index, %c: i1, %in: !pto.ptr<f32>, %out: !pto.ptr<f32>, %ring: !pto.ptr<f32>, %ffts: !pto.ptr<i64>) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
%v0 = arith.constant 0 : i64
%x0 = pto.alloc_tile addr = %v0 : !pto.tile_buf<vec, 8x16xf32>
%v1 = arith.constant 512 : i64
%x1 = pto.alloc_tile addr = %v1 : !pto.tile_buf<vec, 8x16xf32>
%v2 = arith.constant 1024 : i64
%y0 = pto.alloc_tile addr = %v2 : !pto.tile_buf<vec, 8x16xf32>
%v3 = arith.constant 1536 : i64
%y1 = pto.alloc_tile addr = %v3 : !pto.tile_buf<vec, 8x16xf32>
%v4 = pto.get_subblock_idx
%v5 = arith.index_cast %v4 : i64 to index
%v6 = arith.constant 0 : index
%v7 = arith.constant 1 : index
%v8 = arith.constant 16 : index
%v9 = pto.make_tensor_view %in, shape = [%v8, %v8], strides = [%v8, %v7] : !pto.tensor_view<?x?xf32>
%v10 = arith.constant 0 : index
%v11 = arith.constant 8 : index
%source = pto.partition_view %v9, offsets = [%v10, %v6], sizes = [%v11, %v8] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<8x16xf32>
%v12 = arith.constant 0 : index
%v13 = arith.constant 1 : index
%v14 = arith.constant 16 : index
%v15 = pto.make_tensor_view %out, shape = [%v14, %v14], strides = [%v14, %v13] : !pto.tensor_view<?x?xf32>
%v16 = arith.constant 8 : index
%v17 = arith.muli %v5, %v16 : index
%v18 = arith.constant 8 : index
%result = pto.partition_view %v15, offsets = [%v17, %v12], sizes = [%v18, %v14] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<8x16xf32>
pto.tload ins(%source : !pto.partition_tensor_view<8x16xf32>) outs(%x0 : !pto.tile_buf<vec, 8x16xf32>)
pto.tload ins(%source : !pto.partition_tensor_view<8x16xf32>) outs(%x1 : !pto.tile_buf<vec, 8x16xf32>)
pto.tload ins(%source : !pto.partition_tensor_view<8x16xf32>) outs(%y0 : !pto.tile_buf<vec, 8x16xf32>)
pto.tload ins(%source : !pto.partition_tensor_view<8x16xf32>) outs(%y1 : !pto.tile_buf<vec, 8x16xf32>)
pto.barrier <PIPE_ALL>
%v19 = arith.constant 0 : index
%v20 = arith.constant 2 : index
%v21 = arith.constant 1 : index
scf.for %i0 = %v19 to %v20 step %v21 {
pto.tload ins(%source : !pto.partition_tensor_view<8x16xf32>) outs(%x0 : !pto.tile_buf<vec, 8x16xf32>)
%fault0_0 = arith.constant 2 : index
%fault0_1 = arith.cmpi sge, %i0, %fault0_0 : index
scf.if %fault0_1 {
pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID2>]
}
pto.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID2>]
pto.tabs ins(%x0 : !pto.tile_buf<vec, 8x16xf32>) outs(%x0 : !pto.tile_buf<vec, 8x16xf32>)
pto.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID2>]
pto.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID2>]
pto.tstore ins(%x0 : !pto.tile_buf<vec, 8x16xf32>) outs(%result : !pto.partition_tensor_view<8x16xf32>)
pto.barrier <PIPE_ALL>
}
pto.tload ins(%source : !pto.partition_tensor_view<8x16xf32>) outs(%x0 : !pto.tile_buf<vec, 8x16xf32>)
pto.barrier <PIPE_ALL>
return
}
}
