// pto-fuzz: {"property": "right-protocols-pass", "options": {"entry": ["vector"], "rewrites": [["in-callee", 24, 10], ["jump-to-next-op", 152, 8], ["if-as-index-switch", 152, 7]]}}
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
%v19 = arith.constant 1 : index
%v20 = arith.constant 6 : index
%v21 = arith.minsi %n, %v20 : index
%v22 = arith.constant 1 : index
scf.for %i0 = %v19 to %v21 step %v22 {
%v23 = arith.addi %i0, %i0 : index
%v24 = arith.constant 1 : index
%v25 = arith.cmpi eq, %v23, %v24 : index
%v26 = arith.constant true
%v27 = arith.xori %v25, %v26 : i1
scf.if %v27 {
pto.tload ins(%source : !pto.partition_tensor_view<8x16xf32>) outs(%x0 : !pto.tile_buf<vec, 8x16xf32>)
%v28 = arith.constant 0 : index
%v29 = arith.constant 1 : index
scf.for %i1 = %v28 to %n step %v29 {
pto.barrier <PIPE_ALL>
%v30 = arith.constant 0 : index
%v31 = arith.constant 6 : index
%v32 = arith.minsi %n, %v31 : index
%v33 = arith.constant 1 : index
scf.for %i2 = %v30 to %v32 step %v33 {
%v34 = arith.constant 2 : index
%v35 = arith.cmpi sge, %i2, %v34 : index
scf.if %v35 {
%v36 = arith.constant 2 : index
%v37 = arith.remsi %i2, %v36 : index
pto.wait_flag_dyn[<PIPE_V>, <PIPE_MTE2>, %v37]
}
%v38 = arith.constant 2 : index
%v39 = arith.remsi %i2, %v38 : index
%v40 = arith.constant 0 : index
%v41 = arith.cmpi eq, %v39, %v40 : index
%v42 = arith.select %v41, %x0, %x1 : !pto.tile_buf<vec, 8x16xf32>
pto.tload ins(%source : !pto.partition_tensor_view<8x16xf32>) outs(%v42 : !pto.tile_buf<vec, 8x16xf32>)
%v43 = arith.constant 2 : index
%v44 = arith.remsi %i2, %v43 : index
pto.set_flag_dyn[<PIPE_MTE2>, <PIPE_V>, %v44]
%v45 = arith.constant 2 : index
%v46 = arith.remsi %i2, %v45 : index
%v47 = arith.constant 0 : index
%v48 = arith.cmpi eq, %v46, %v47 : index
%v49 = arith.select %v48, %x0, %x1 : !pto.tile_buf<vec, 8x16xf32>
%v50 = arith.constant 2 : index
%v51 = arith.remsi %i2, %v50 : index
%v52 = arith.constant 2 : index
%v53 = arith.addi %v51, %v52 : index
%v54 = arith.constant 512 : index
%v55 = arith.muli %v53, %v54 : index
%v56 = arith.index_cast %v55 : index to i64
%v57 = pto.alloc_tile addr = %v56 : !pto.tile_buf<vec, 8x16xf32>
%v58 = arith.constant 2 : index
%v59 = arith.remsi %i2, %v58 : index
pto.wait_flag_dyn[<PIPE_MTE2>, <PIPE_V>, %v59]
%v60 = arith.constant 2 : index
%v61 = arith.cmpi sge, %i2, %v60 : index
scf.if %v61 {
%v62 = arith.constant 2 : index
%v63 = arith.remsi %i2, %v62 : index
pto.wait_flag_dyn[<PIPE_MTE3>, <PIPE_V>, %v63]
}
pto.tabs ins(%v49 : !pto.tile_buf<vec, 8x16xf32>) outs(%v57 : !pto.tile_buf<vec, 8x16xf32>)
%v64 = arith.constant 2 : index
%v65 = arith.addi %i2, %v64 : index
%v66 = arith.constant 6 : index
%v67 = arith.minsi %n, %v66 : index
%v68 = arith.cmpi slt, %v65, %v67 : index
scf.if %v68 {
%v69 = arith.constant 2 : index
%v70 = arith.remsi %i2, %v69 : index
pto.set_flag_dyn[<PIPE_V>, <PIPE_MTE2>, %v70]
}
%v71 = arith.constant 8 : index
%v72 = arith.remsi %i1, %v71 : index
%v73 = arith.constant 7 : index
%v74 = arith.cmpi eq, %v72, %v73 : index
scf.if %v74 {
%v75 = arith.constant 2 : index
%v76 = arith.remsi %i2, %v75 : index
pto.set_flag_dyn[<PIPE_V>, <PIPE_MTE3>, %v76]
}
%v77 = arith.constant 8 : index
%v78 = arith.remsi %i1, %v77 : index
%v79 = arith.constant 7 : index
%v80 = arith.cmpi ne, %v78, %v79 : index
scf.if %v80 {
%v81 = arith.constant 2 : index
%v82 = arith.remsi %i2, %v81 : index
pto.set_flag_dyn[<PIPE_V>, <PIPE_MTE3>, %v82]
}
%v83 = arith.constant 2 : index
%v84 = arith.remsi %i2, %v83 : index
pto.wait_flag_dyn[<PIPE_V>, <PIPE_MTE3>, %v84]
pto.tstore ins(%v57 : !pto.tile_buf<vec, 8x16xf32>) outs(%result : !pto.partition_tensor_view<8x16xf32>)
%v85 = arith.constant 2 : index
%v86 = arith.addi %i2, %v85 : index
%v87 = arith.constant 6 : index
%v88 = arith.minsi %n, %v87 : index
%v89 = arith.cmpi slt, %v86, %v88 : index
scf.if %v89 {
%v90 = arith.constant 2 : index
%v91 = arith.remsi %i2, %v90 : index
pto.set_flag_dyn[<PIPE_MTE3>, <PIPE_V>, %v91]
}
}
pto.barrier <PIPE_ALL>
pto.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
pto.set_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
pto.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID1>]
pto.set_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID1>]
pto.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
pto.tload ins(%source : !pto.partition_tensor_view<8x16xf32>) outs(%x0 : !pto.tile_buf<vec, 8x16xf32>)
pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
pto.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
pto.wait_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
pto.tabs ins(%x0 : !pto.tile_buf<vec, 8x16xf32>) outs(%y0 : !pto.tile_buf<vec, 8x16xf32>)
pto.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
pto.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
%v92 = arith.cmpi slt, %i1, %m : index
%v93 = arith.constant true
%v94 = arith.xori %v92, %v93 : i1
scf.if %v94 {
pto.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
}
%v95 = arith.cmpi slt, %i1, %m : index
%v96 = arith.constant true
%v97 = arith.xori %v95, %v96 : i1
%v98 = arith.constant true
%v99 = arith.xori %v97, %v98 : i1
scf.if %v99 {
pto.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
}
pto.tstore ins(%y0 : !pto.tile_buf<vec, 8x16xf32>) outs(%result : !pto.partition_tensor_view<8x16xf32>)
pto.set_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
pto.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
pto.wait_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
pto.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID1>]
pto.wait_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID1>]
pto.barrier <PIPE_ALL>
}
pto.barrier <PIPE_ALL>
}
}
pto.barrier <PIPE_ALL>
return
}
}
