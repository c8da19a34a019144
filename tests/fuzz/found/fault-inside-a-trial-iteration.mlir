// pto-fuzz: {"property": "verifier-agrees-with-sanitizer", "options": {"entry": ["cube", "vector"], "rewrites": []}}
module attributes {pto.target_arch = "a5"} {
func.func @cube(%n: index, %m: index, %c: i1, %in: !pto.ptr<f32>, %out: !pto.ptr<f32>, %ring: !pto.ptr<f32>, %ffts: !pto.ptr<i64>) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
%u0 = arith.constant 0 : i64
%mat = pto.alloc_tile addr = %u0 : !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>
%u1 = arith.constant 0 : i64
%left = pto.alloc_tile addr = %u1 : !pto.tile_buf<left, 16x16xf32, blayout=col_major, slayout=row_major>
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
pto.tmov ins(%mat : !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>) outs(%left : !pto.tile_buf<left, 16x16xf32, blayout=col_major, slayout=row_major>)
pto.set_flag[<PIPE_MTE1>, <PIPE_M>, <EVENT_ID2>]
pto.wait_flag[<PIPE_MTE1>, <PIPE_M>, <EVENT_ID2>]
pto.tmatmul ins(%left, %right : !pto.tile_buf<left, 16x16xf32, blayout=col_major, slayout=row_major>, !pto.tile_buf<right, 16x16xf32, slayout=col_major>) outs(%acc : !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>)
%mat_slots = pto.reserve_buffer {name = "mat", size = 4096, location = #pto.address_space<mat>, auto = false, base = 8192} -> i32
%vec_slots = pto.import_reserved_buffer {name = "vec", peer_func = @vector} -> i32
pto.aic_initialize_pipe {dir_mask = 3, slot_size = 1024, slot_num = 2}(c2v_consumer_buf = %vec_slots : i32, v2c_consumer_buf = %mat_slots : i32)
%u10 = arith.constant 0 : index
%u11 = arith.constant 1 : index
scf.for %i0 = %u10 to %m step %u11 {
%u12 = arith.constant 1 : index
%u13 = arith.cmpi sge, %i0, %u12 : index
scf.if %u13 {
pto.set_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID2>]
}
%u14 = arith.constant 1 : index
%u15 = arith.cmpi slt, %i0, %u14 : index
scf.if %u15 {
pto.set_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID2>]
}
pto.wait_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID2>]
pto.tpush_to_aiv(%acc : !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>) {split = 1}
%u16 = arith.constant 1 : index
%u17 = arith.constant 3 : index
%u18 = arith.remsi %i0, %u17 : index
%u19 = arith.constant 1 : index
scf.for %i1 = %u16 to %u18 step %u19 {
%u20 = arith.constant 0 : index
%u21 = arith.constant 1 : index
scf.for %i2 = %u20 to %n step %u21 {
}
}
pto.set_flag[<PIPE_FIX>, <PIPE_M>, <EVENT_ID2>]
pto.wait_flag[<PIPE_FIX>, <PIPE_M>, <EVENT_ID2>]
}
pto.barrier <PIPE_ALL>
return
}
func.func @vector(%n: index, %m: index, %c: i1, %in: !pto.ptr<f32>, %out: !pto.ptr<f32>, %ring: !pto.ptr<f32>, %ffts: !pto.ptr<i64>) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
%vec_slots = pto.reserve_buffer {name = "vec", size = 4096, location = #pto.address_space<vec>, auto = false, base = 8192} -> i32
%mat_slots = pto.import_reserved_buffer {name = "mat", peer_func = @cube} -> i32
pto.aiv_initialize_pipe {dir_mask = 3, slot_size = 1024, slot_num = 2}(c2v_consumer_buf = %vec_slots : i32, v2c_consumer_buf = %mat_slots : i32)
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
%v20 = arith.constant 1 : index
scf.for %i0 = %v19 to %m step %v20 {
%v21 = pto.tpop_from_aic {split = 1} -> !pto.tile_buf<vec, 8x16xf32>
pto.tabs ins(%v21 : !pto.tile_buf<vec, 8x16xf32>) outs(%x0 : !pto.tile_buf<vec, 8x16xf32>)
pto.tfree_from_aic {split = 1}
%v22 = arith.constant 1 : index
%v23 = arith.constant 3 : index
%v24 = arith.remsi %i0, %v23 : index
%v25 = arith.constant 1 : index
scf.for %i1 = %v22 to %v24 step %v25 {
pto.barrier <PIPE_ALL>
pto.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
pto.set_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
pto.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID1>]
pto.set_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID1>]
%v26 = arith.constant 0 : index
%v27 = arith.cmpi sgt, %n, %v26 : index
scf.if %v27 {
pto.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
pto.tload ins(%source : !pto.partition_tensor_view<8x16xf32>) outs(%x0 : !pto.tile_buf<vec, 8x16xf32>)
pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
}
%v28 = arith.constant 0 : index
%v29 = arith.constant 1 : index
scf.for %i2 = %v28 to %n step %v29 {
%v30 = arith.constant 1 : index
%v31 = arith.addi %i2, %v30 : index
%v32 = arith.cmpi slt, %v31, %n : index
scf.if %v32 {
%v33 = arith.constant 1 : index
%v34 = arith.addi %i2, %v33 : index
%v35 = arith.constant 2 : index
%v36 = arith.remsi %v34, %v35 : index
pto.wait_flag_dyn[<PIPE_V>, <PIPE_MTE2>, %v36]
%v37 = arith.constant 1 : index
%v38 = arith.addi %i2, %v37 : index
%v39 = arith.constant 2 : index
%v40 = arith.remsi %v38, %v39 : index
%v41 = arith.constant 0 : index
%v42 = arith.addi %v40, %v41 : index
%v43 = arith.constant 512 : index
%v44 = arith.muli %v42, %v43 : index
%v45 = arith.index_cast %v44 : index to i64
%v46 = pto.alloc_tile addr = %v45 : !pto.tile_buf<vec, 8x16xf32>
pto.tload ins(%source : !pto.partition_tensor_view<8x16xf32>) outs(%v46 : !pto.tile_buf<vec, 8x16xf32>)
%v47 = arith.constant 1 : index
%v48 = arith.addi %i2, %v47 : index
%v49 = arith.constant 2 : index
%v50 = arith.remsi %v48, %v49 : index
pto.set_flag_dyn[<PIPE_MTE2>, <PIPE_V>, %v50]
pto.set_flag_dyn[<PIPE_MTE2>, <PIPE_V>, %v50]
}
%v51 = arith.constant 2 : index
%v52 = arith.remsi %i2, %v51 : index
%v53 = arith.constant 0 : index
%v54 = arith.addi %v52, %v53 : index
%v55 = arith.constant 512 : index
%v56 = arith.muli %v54, %v55 : index
%v57 = arith.index_cast %v56 : index to i64
%v58 = pto.alloc_tile addr = %v57 : !pto.tile_buf<vec, 8x16xf32>
%v59 = arith.constant 2 : index
%v60 = arith.remsi %i2, %v59 : index
%v61 = arith.constant 2 : index
%v62 = arith.addi %v60, %v61 : index
%v63 = arith.constant 512 : index
%v64 = arith.muli %v62, %v63 : index
%v65 = arith.index_cast %v64 : index to i64
%v66 = pto.alloc_tile addr = %v65 : !pto.tile_buf<vec, 8x16xf32>
%v67 = arith.constant 2 : index
%v68 = arith.remsi %i2, %v67 : index
pto.wait_flag_dyn[<PIPE_MTE2>, <PIPE_V>, %v68]
%v69 = arith.constant 2 : index
%v70 = arith.remsi %i2, %v69 : index
pto.wait_flag_dyn[<PIPE_MTE3>, <PIPE_V>, %v70]
pto.tabs ins(%v58 : !pto.tile_buf<vec, 8x16xf32>) outs(%v66 : !pto.tile_buf<vec, 8x16xf32>)
%v71 = arith.constant 2 : index
%v72 = arith.remsi %i2, %v71 : index
pto.set_flag_dyn[<PIPE_V>, <PIPE_MTE2>, %v72]
%v73 = arith.constant 2 : index
%v74 = arith.remsi %i2, %v73 : index
pto.set_flag_dyn[<PIPE_V>, <PIPE_MTE3>, %v74]
%v75 = arith.constant 2 : index
%v76 = arith.remsi %i2, %v75 : index
pto.wait_flag_dyn[<PIPE_V>, <PIPE_MTE3>, %v76]
pto.tstore ins(%v66 : !pto.tile_buf<vec, 8x16xf32>) outs(%result : !pto.partition_tensor_view<8x16xf32>)
%v77 = arith.constant 2 : index
%v78 = arith.remsi %i2, %v77 : index
pto.set_flag_dyn[<PIPE_MTE3>, <PIPE_V>, %v78]
}
pto.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
pto.wait_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
pto.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID1>]
pto.wait_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID1>]
}
pto.barrier <PIPE_ALL>
}
pto.barrier <PIPE_ALL>
return
}
}
