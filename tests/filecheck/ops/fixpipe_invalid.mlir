// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics

!acc = !pto.tile_buf<acc, 16x16xi32, blayout=col_major, slayout=row_major, fractal=1024>
!scales = !pto.tile_buf<scaling, 1x16xui64>
func.func @cube(%acc: !acc, %scale: f32, %scales: !scales) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
  %b = pto.import_reserved_buffer {name = "fifo", peer_func = @vector} -> i32
  // expected-error @below {{when acc_push_epilogue is given, acc_push_epilogue (#pto.acc_push_epilogue<layout = nz2nd, quant =}}
  pto.aic_initialize_pipe {dir_mask = 1, slot_size = 512, nosplit = true, acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = deqf16_scalar, relu = no_relu>}(c2v_consumer_buf = %b : i32)
  pto.set_quant_scalar(%scale : f32) {id = 0}
  pto.tpush_to_aiv(%acc : !acc) {split = 0}
  return
}
func.func @vector() attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  %b = pto.reserve_buffer {name = "fifo", size = 4096, location = <vec>, auto = true} -> i32
  // expected-error @below {{when acc_push_epilogue is given, acc_push_epilogue (#pto.acc_push_epilogue<layout = nz2nd, quant =}}
  pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 512, nosplit = true, acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = deqf16_vec, relu = no_relu>}(c2v_consumer_buf = %b : i32)
  %t = pto.tpop_from_aic {split = 0} -> !pto.tile_buf<vec, 16x16xf16>
  return
}

// -----

!acc = !pto.tile_buf<acc, 16x16xi32, blayout=col_major, slayout=row_major, fractal=1024>
!scales = !pto.tile_buf<scaling, 1x16xui64>
func.func @cube(%acc: !acc, %scale: f32, %scales: !scales) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
  %b = pto.import_reserved_buffer {name = "fifo", peer_func = @vector} -> i32
  pto.aic_initialize_pipe {dir_mask = 1, slot_size = 512, nosplit = true, acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = deqf16_scalar, relu = no_relu>}(c2v_consumer_buf = %b : i32)
  // expected-error @below {{the pipe's quant must be req8_vec, deqf16_vec, qf322b8_pre_vec or qs322bf16_pre_vec, but it is}}
  pto.set_quant_vector(%scales : !scales) {id = 0}
  // expected-error @below {{when the pipe's acc_push_epilogue is given, when the pipe's quant is req8_scalar, deqf16_scalar,}}
  pto.tpush_to_aiv(%acc : !acc) {split = 0}
  return
}
func.func @vector() attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  %b = pto.reserve_buffer {name = "fifo", size = 4096, location = <vec>, auto = true} -> i32
  pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 512, nosplit = true, acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = deqf16_scalar, relu = no_relu>}(c2v_consumer_buf = %b : i32)
  // expected-error @below {{when the pipe's acc_push_epilogue is given, split must be 0, but it is 1}}
  %t = pto.tpop_from_aic {split = 1} -> !pto.tile_buf<vec, 16x16xf16>
  return
}

// -----

!acc = !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>
!scales = !pto.tile_buf<scaling, 1x16xui64>
func.func @cube(%acc: !acc, %scale: f32, %scales: !scales) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
  %b = pto.import_reserved_buffer {name = "fifo", peer_func = @vector} -> i32
  pto.aic_initialize_pipe {dir_mask = 1, slot_size = 512, nosplit = true, acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = deqf16_scalar, relu = no_relu>}(c2v_consumer_buf = %b : i32)
  pto.set_quant_scalar(%scale : f32) {id = 0}
  // expected-error @below {{when the pipe's acc_push_epilogue is given, when the pipe's quant is req8_scalar, req8_vec,}}
  pto.tpush_to_aiv(%acc : !acc) {split = 0}
  return
}
func.func @vector() attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  %b = pto.reserve_buffer {name = "fifo", size = 4096, location = <vec>, auto = true} -> i32
  // expected-error @below {{when acc_push_epilogue is given, when its quant is req8_scalar, req8_vec,}}
  pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 512, nosplit = true, acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = deqf16_scalar, relu = no_relu>}(c2v_consumer_buf = %b : i32)
  %t = pto.tpop_from_aic {split = 0} -> !pto.tile_buf<vec, 16x16xf16>
  return
}

// -----

!acc = !pto.tile_buf<acc, 16x16xi32, blayout=col_major, slayout=row_major, fractal=1024>
!scales = !pto.tile_buf<scaling, 1x16xui64>
func.func @cube(%acc: !acc, %scale: f32, %scales: !scales) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
  %b = pto.import_reserved_buffer {name = "fifo", peer_func = @vector} -> i32
  pto.aic_initialize_pipe {dir_mask = 1, slot_size = 512, nosplit = true, acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = deqf16_scalar, relu = no_relu>}(c2v_consumer_buf = %b : i32)
  pto.set_quant_scalar(%scale : f32) {id = 0}
  pto.tpush_to_aiv(%acc : !acc) {split = 0}
  return
}
func.func @vector() attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  %b = pto.reserve_buffer {name = "fifo", size = 4096, location = <vec>, auto = true} -> i32
  // expected-error @below {{when acc_push_epilogue is given, when its quant is f32_f16, deqf16_scalar, deqf16_vec or}}
  pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 512, nosplit = true, acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = deqf16_scalar, relu = no_relu>}(c2v_consumer_buf = %b : i32)
  %t = pto.tpop_from_aic {split = 0} -> !pto.tile_buf<vec, 16x16xbf16>
  return
}

// -----

!acc = !pto.tile_buf<acc, 16x16xi32, blayout=col_major, slayout=row_major, fractal=1024>
!scales = !pto.tile_buf<scaling, 1x16xui64>
func.func @cube(%acc: !acc, %scale: f32, %scales: !scales) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
  %b = pto.import_reserved_buffer {name = "fifo", peer_func = @vector} -> i32
  pto.aic_initialize_pipe {dir_mask = 1, slot_size = 512, nosplit = true, acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = deqf16_scalar, relu = no_relu>}(c2v_consumer_buf = %b : i32)
  pto.set_quant_scalar(%scale : f32) {id = 0}
  pto.tpush_to_aiv(%acc : !acc) {split = 0}
  return
}
func.func @vector() attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  %b = pto.reserve_buffer {name = "fifo", size = 4096, location = <vec>, auto = true} -> i32
  // expected-error @below {{when acc_push_epilogue is given, when slot_size is more than 0, slot_size (512) must be at least}}
  pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 512, nosplit = true, acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = deqf16_scalar, relu = no_relu>}(c2v_consumer_buf = %b : i32)
  %t = pto.tpop_from_aic {split = 0} -> !pto.tile_buf<vec, 32x16xf16>
  return
}

// -----

!acc = !pto.tile_buf<acc, 16x16xi32, blayout=col_major, slayout=row_major, fractal=1024>
!scales = !pto.tile_buf<scaling, 1x16xui64>
func.func @cube(%acc: !acc, %scale: f32, %scales: !scales) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
  %b = pto.import_reserved_buffer {name = "fifo", peer_func = @vector} -> i32
  // expected-error @below {{pto.aic_initialize_pipe on A2/A3: when acc_push_epilogue is given, its quant must not be}}
  pto.aic_initialize_pipe {dir_mask = 1, slot_size = 512, nosplit = true, acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = qs322bf16_pre_scalar, relu = no_relu>}(c2v_consumer_buf = %b : i32)
  pto.set_quant_scalar(%scale : f32) {id = 0}
  pto.tpush_to_aiv(%acc : !acc) {split = 0}
  return
}
func.func @vector() attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  %b = pto.reserve_buffer {name = "fifo", size = 4096, location = <vec>, auto = true} -> i32
  // expected-error @below {{pto.aiv_initialize_pipe on A2/A3: when acc_push_epilogue is given, its quant must not be}}
  pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 512, nosplit = true, acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = qs322bf16_pre_scalar, relu = no_relu>}(c2v_consumer_buf = %b : i32)
  %t = pto.tpop_from_aic {split = 0} -> !pto.tile_buf<vec, 16x16xbf16>
  return
}
