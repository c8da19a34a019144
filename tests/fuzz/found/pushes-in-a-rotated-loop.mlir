// pto-fuzz: {"property": "control-flow-changes-no-verdict", "options": {"entry": ["cube", "vector"], "rewrites": [["for-as-while", 0, 1], ["for-rotated", 1, 1]]}}
module attributes {pto.target_arch = "a3"} {
func.func @cube(%n: index, %m: index, %c: i1, %in: !pto.ptr<f32>, %out: !pto.ptr<f32>, %ring: !pto.ptr<f32>, %ffts: !pto.ptr<i64>) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
pto.set_ffts %ffts : !pto.ptr<i64>
%u0 = arith.constant 0 : i64
%mat = pto.alloc_tile addr = %u0 : !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>
%u1 = arith.constant 0 : i64
%left = pto.alloc_tile addr = %u1 : !pto.tile_buf<left, 16x16xf32, blayout=row_major, slayout=row_major>
%u2 = arith.constant 0 : i64
%right = pto.alloc_tile addr = %u2 : !pto.tile_buf<right, 16x16xf32, slayout=col_major>
%u3 = arith.constant 0 : i64
%acc = pto.alloc_tile addr = %u3 : !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>
%u4 = arith.constant 0 : index
%u5 = arith.constant 1 : index
%u6 = arith.constant 16 : index
%u7 = pto.make_tensor_view %in, shape = [%u6, %u6], strides = [%u6, %u5] : !pto.tensor_view<?x?xf32>
%u8 = arith.constant 0 : index
%u9 = arith.constant 16 : index
%source = pto.partition_view %u7, offsets = [%u8, %u4], sizes = [%u9, %u6] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<16x16xf32>
pto.tload ins(%source : !pto.partition_tensor_view<16x16xf32>) outs(%mat : !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>)
pto.set_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID2>]
pto.wait_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID2>]
pto.tmov ins(%mat : !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>) outs(%right : !pto.tile_buf<right, 16x16xf32, slayout=col_major>)
pto.tmov ins(%mat : !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>) outs(%left : !pto.tile_buf<left, 16x16xf32, blayout=row_major, slayout=row_major>)
pto.set_flag[<PIPE_MTE1>, <PIPE_M>, <EVENT_ID2>]
pto.wait_flag[<PIPE_MTE1>, <PIPE_M>, <EVENT_ID2>]
pto.tmatmul ins(%left, %right : !pto.tile_buf<left, 16x16xf32, blayout=row_major, slayout=row_major>, !pto.tile_buf<right, 16x16xf32, slayout=col_major>) outs(%acc : !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>)
%mat_slots = pto.reserve_buffer {name = "mat", size = 4096, location = #pto.address_space<mat>, auto = false, base = 8192} -> i32
%vec_slots = pto.import_reserved_buffer {name = "vec", peer_func = @vector} -> i32
pto.aic_initialize_pipe {dir_mask = 3, slot_size = 1024, slot_num = 2}(gm_slot_buffer = %ring : !pto.ptr<f32>, c2v_consumer_buf = %vec_slots : i32, v2c_consumer_buf = %mat_slots : i32)
pto.set_flag[<PIPE_M>, <PIPE_MTE2>, <EVENT_ID2>]
pto.wait_flag[<PIPE_M>, <PIPE_MTE2>, <EVENT_ID2>]
pto.tload ins(%source : !pto.partition_tensor_view<16x16xf32>) outs(%mat : !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>)
pto.set_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID2>]
pto.wait_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID2>]
pto.tmov ins(%mat : !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>) outs(%left : !pto.tile_buf<left, 16x16xf32, blayout=row_major, slayout=row_major>)
pto.set_flag[<PIPE_MTE1>, <PIPE_M>, <EVENT_ID2>]
pto.wait_flag[<PIPE_MTE1>, <PIPE_M>, <EVENT_ID2>]
pto.tmatmul ins(%left, %right : !pto.tile_buf<left, 16x16xf32, blayout=row_major, slayout=row_major>, !pto.tile_buf<right, 16x16xf32, slayout=col_major>) outs(%acc : !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>)
%u10 = arith.constant 0 : index
%u11 = arith.constant 8 : index
%u12 = arith.constant 1 : index
scf.for %i0 = %u10 to %u11 step %u12 {
%u13 = arith.constant 0 : index
%u14 = arith.constant 1 : index
scf.for %i1 = %u13 to %n step %u14 {
%u15 = arith.constant 0 : index
%u16 = arith.constant 4 : index
%u17 = arith.ceildivsi %n, %u16 : index
%u18 = arith.constant 1 : index
scf.for %i2 = %u15 to %u17 step %u18 {
pto.set_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID2>]
pto.wait_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID2>]
pto.tpush_to_aiv(%acc : !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>) {split = 1}
pto.set_flag[<PIPE_FIX>, <PIPE_M>, <EVENT_ID2>]
pto.wait_flag[<PIPE_FIX>, <PIPE_M>, <EVENT_ID2>]
}
}
}
pto.barrier <PIPE_ALL>
return
}
func.func @vector(%n: index, %m: index, %c: i1, %in: !pto.ptr<f32>, %out: !pto.ptr<f32>, %ring: !pto.ptr<f32>, %ffts: !pto.ptr<i64>) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
pto.set_ffts %ffts : !pto.ptr<i64>
%vec_slots = pto.reserve_buffer {name = "vec", size = 4096, location = #pto.address_space<vec>, auto = false, base = 8192} -> i32
%mat_slots = pto.import_reserved_buffer {name = "mat", peer_func = @cube} -> i32
pto.aiv_initialize_pipe {dir_mask = 3, slot_size = 1024, slot_num = 2}(gm_slot_buffer = %ring : !pto.ptr<f32>, c2v_consumer_buf = %vec_slots : i32, v2c_consumer_buf = %mat_slots : i32)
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
%v20 = arith.constant 8 : index
%v21 = arith.constant 1 : index
scf.for %i0 = %v19 to %v20 step %v21 {
pto.tload ins(%source : !pto.partition_tensor_view<8x16xf32>) outs(%x0 : !pto.tile_buf<vec, 8x16xf32>)
%v22 = arith.constant 0 : index
%v23 = arith.constant 1 : index
scf.for %i1 = %v22 to %n step %v23 {
%v24 = arith.constant 0 : index
%v25 = arith.constant 4 : index
%v26 = arith.ceildivsi %n, %v25 : index
%v27 = arith.constant 1 : index
scf.for %i2 = %v24 to %v26 step %v27 {
pto.barrier <PIPE_MTE2>
%v28 = pto.tpop_from_aic {split = 1} -> !pto.tile_buf<vec, 8x16xf32>
pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID2>]
pto.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID2>]
pto.tabs ins(%v28 : !pto.tile_buf<vec, 8x16xf32>) outs(%x0 : !pto.tile_buf<vec, 8x16xf32>)
pto.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID2>]
pto.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID2>]
pto.tfree_from_aic {split = 1}
}
}
pto.barrier <PIPE_ALL>
}
pto.barrier <PIPE_ALL>
return
}
}
