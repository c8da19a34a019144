// RUN: pto-opt %s --checks ops --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --split-input-file --emit generic | pto-opt - --checks ops --split-input-file | filecheck %s

!acc = !pto.tile_buf<acc, 16x16xi32, blayout=col_major, slayout=row_major, fractal=1024>
!scales = !pto.tile_buf<scaling, 1x16xui64>
func.func @cube(%acc: !acc, %scale: f32, %scales: !scales) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
  // CHECK: %b = pto.import_reserved_buffer {name = "fifo", peer_func = @vector} -> i32
  %b = pto.import_reserved_buffer {name = "fifo", peer_func = @vector} -> i32
  // CHECK: pto.aic_initialize_pipe {id = 0, dir_mask = 1, slot_size = 512, nosplit = true, acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = deqf16_scalar, relu = no_relu>}(c2v_consumer_buf = %b : i32)
  pto.aic_initialize_pipe {dir_mask = 1, slot_size = 512, nosplit = true, acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = deqf16_scalar, relu = no_relu>}(c2v_consumer_buf = %b : i32)
  // CHECK: pto.set_quant_scalar(%scale : f32) {id = 0}
  pto.set_quant_scalar(%scale : f32) {id = 0}
  // CHECK: pto.tpush_to_aiv(%acc : {{.*}}) {split = 0}
  pto.tpush_to_aiv(%acc : !acc) {split = 0}
  return
}
func.func @vector() attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  // CHECK: %b = pto.reserve_buffer {name = "fifo", size = 4096, location = <vec>, auto = true} -> i32
  %b = pto.reserve_buffer {name = "fifo", size = 4096, location = <vec>, auto = true} -> i32
  // CHECK: pto.aiv_initialize_pipe {id = 0, dir_mask = 1, slot_size = 512, nosplit = true, acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = deqf16_scalar, relu = no_relu>}(c2v_consumer_buf = %b : i32)
  pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 512, nosplit = true, acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = deqf16_scalar, relu = no_relu>}(c2v_consumer_buf = %b : i32)
  // CHECK: %t = pto.tpop_from_aic {split = 0} -> {{.*}}
  %t = pto.tpop_from_aic {split = 0} -> !pto.tile_buf<vec, 16x16xf16>
  return
}

// -----

!acc = !pto.tile_buf<acc, 16x16xi32, blayout=col_major, slayout=row_major, fractal=1024>
!scales = !pto.tile_buf<scaling, 1x16xui64>
func.func @cube(%acc: !acc, %scale: f32, %scales: !scales) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
  // CHECK: %b = pto.import_reserved_buffer {name = "fifo", peer_func = @vector} -> i32
  %b = pto.import_reserved_buffer {name = "fifo", peer_func = @vector} -> i32
  // CHECK: pto.aic_initialize_pipe {id = 0, dir_mask = 1, slot_size = 512, nosplit = true, acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = deqf16_vec, relu = no_relu>}(c2v_consumer_buf = %b : i32)
  pto.aic_initialize_pipe {dir_mask = 1, slot_size = 512, nosplit = true, acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = deqf16_vec, relu = no_relu>}(c2v_consumer_buf = %b : i32)
  // CHECK: pto.set_quant_vector(%scales : {{.*}}) {id = 0}
  pto.set_quant_vector(%scales : !scales) {id = 0}
  // CHECK: pto.tpush_to_aiv(%acc : {{.*}}) {split = 0}
  pto.tpush_to_aiv(%acc : !acc) {split = 0}
  return
}
func.func @vector() attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  // CHECK: %b = pto.reserve_buffer {name = "fifo", size = 4096, location = <vec>, auto = true} -> i32
  %b = pto.reserve_buffer {name = "fifo", size = 4096, location = <vec>, auto = true} -> i32
  // CHECK: pto.aiv_initialize_pipe {id = 0, dir_mask = 1, slot_size = 512, nosplit = true, acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = deqf16_vec, relu = no_relu>}(c2v_consumer_buf = %b : i32)
  pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 512, nosplit = true, acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = deqf16_vec, relu = no_relu>}(c2v_consumer_buf = %b : i32)
  // CHECK: %t = pto.tpop_from_aic {split = 0} -> {{.*}}
  %t = pto.tpop_from_aic {split = 0} -> !pto.tile_buf<vec, 16x16xf16>
  return
}
