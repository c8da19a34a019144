// RUN: pto-opt %s --checks ops --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --split-input-file --emit generic | pto-opt - --checks ops --split-input-file | filecheck %s

!acc = !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>
!half = !pto.tile_buf<vec, 8x16xf32, valid=?x?>
!slot = !pto.tensor_view<16x16xf32>
func.func @cube(%acc: !acc, %ring: !slot) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
  // CHECK: %down = pto.import_reserved_buffer {name = "down", peer_func = @vector} -> i32
  %down = pto.import_reserved_buffer {name = "down", peer_func = @vector} -> i32
  // CHECK: %up = pto.reserve_buffer {name = "up", size = 4096, location = <mat>, auto = false, base = 0} -> i32
  %up = pto.reserve_buffer {name = "up", size = 4096, location = <mat>, auto = false, base = 0} -> i32
  // CHECK: pto.aic_initialize_pipe {id = 0, dir_mask = 3, slot_size = 1024}(c2v_consumer_buf = %down : i32, v2c_consumer_buf = %up : i32)
  pto.aic_initialize_pipe {slot_size = 1024, dir_mask = 3}(v2c_consumer_buf = %up : i32, c2v_consumer_buf = %down : i32)
  // CHECK: pto.tpush_to_aiv(%acc : {{.*}}) {split = 1}
  pto.tpush_to_aiv(%acc : !acc) {split = 1}
  // CHECK: %t = pto.tpop_from_aiv {id = 0, split = 1} -> {{.*}}
  %t = pto.tpop_from_aiv {id = 0, split = 1} -> !pto.tile_buf<mat, 16x16xf32>
  // CHECK: pto.tfree_from_aiv {split = 1}
  pto.tfree_from_aiv {split = 1}
  // CHECK: pto.aic_initialize_pipe {id = 1, dir_mask = 3, slot_size = 1024}(gm_slot_tensor = %ring : {{.*}})
  pto.aic_initialize_pipe {id = 1, dir_mask = 3, slot_size = 1024}(gm_slot_tensor = %ring : !slot)
  // CHECK: %slot = pto.talloc_to_aiv {id = 1, split = 0} -> {{.*}}
  %slot = pto.talloc_to_aiv {id = 1, split = 0} -> !slot
  // CHECK: pto.tpush_to_aiv(%slot : {{.*}}) {id = 1, split = 0}
  pto.tpush_to_aiv(%slot : !slot) {id = 1, split = 0}
  return
}
func.func @vector(%n: index, %lane: i64, %ring: !slot) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  // CHECK: %down = pto.reserve_buffer {name = "down", size = 4096, location = <vec>, auto = true} -> i32
  %down = pto.reserve_buffer {name = "down", size = 4096, location = #pto.address_space<vec>, auto = true} -> i32
  // CHECK: %up = pto.import_reserved_buffer {name = "up", peer_func = @cube} -> i32
  %up = pto.import_reserved_buffer {name = "up", peer_func = @cube} -> i32
  // CHECK: pto.aiv_initialize_pipe {id = 0, dir_mask = 3, slot_size = 1024, slot_num = 4, local_slot_num = 2}(c2v_consumer_buf = %down : i32, v2c_consumer_buf = %up : i32)
  pto.aiv_initialize_pipe {id = 0, dir_mask = 3, slot_size = 1024, slot_num = 4, local_slot_num = 2}(c2v_consumer_buf = %down : i32, v2c_consumer_buf = %up : i32)
  // CHECK: %t = pto.tpop_from_aic(%n, %n) {split = 1} aiv_subblockid(%lane) -> {{.*}}
  %t = pto.tpop_from_aic(%n, %n) {split = 1} aiv_subblockid(%lane) -> !half
  // CHECK: pto.tpush_to_aic(%t : {{.*}}) {split = 1} aiv_subblockid(%lane)
  pto.tpush_to_aic(%t : !half) {split = 1} aiv_subblockid(%lane)
  // CHECK: pto.tfree_from_aic(%t : {{.*}}) {split = 1}
  pto.tfree_from_aic(%t : !half) {split = 1}
  // CHECK: pto.aiv_initialize_pipe {id = 1, dir_mask = 3, slot_size = 1024}(gm_slot_tensor = %ring : {{.*}})
  pto.aiv_initialize_pipe {id = 1, dir_mask = 3, slot_size = 1024}(gm_slot_tensor = %ring : !slot)
  // CHECK: %slot = pto.talloc_to_aic {id = 1, split = 0} -> {{.*}}
  %slot = pto.talloc_to_aic {id = 1, split = 0} -> !slot
  return
}
