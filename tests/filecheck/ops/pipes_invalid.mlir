// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics

!slot = !pto.tensor_view<16x16xf32>
func.func @bad_setup(%b: i32, %ring: !slot) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
  // expected-error @below {{the op must be in a vector kernel or section}}
  pto.aiv_initialize_pipe {id = 0, dir_mask = 1, slot_size = 1024}(c2v_consumer_buf = %b : i32)
  // expected-error @below {{dir_mask must be 1, 2 or 3, but it is 4}}
  pto.aic_initialize_pipe {id = 1, dir_mask = 4, slot_size = 1024}(c2v_consumer_buf = %b : i32)
  // expected-error @below {{when gm_slot_tensor is not given, when dir_mask is not 1, v2c_consumer_buf must be given}}
  pto.aic_initialize_pipe {id = 2, dir_mask = 3, slot_size = 1024}(c2v_consumer_buf = %b : i32)
  // expected-error @below {{local_slot_num (9) must be between 1 and the slot count (8)}}
  pto.aic_initialize_pipe {id = 3, dir_mask = 1, slot_size = 1024, local_slot_num = 9}(c2v_consumer_buf = %b : i32)
  // expected-error @below {{when gm_slot_tensor is given, gm_slot_tensor's size in bytes (1024) must be slot_size (512) or half}}
  pto.aic_initialize_pipe {id = 4, dir_mask = 1, slot_size = 512}(gm_slot_tensor = %ring : !slot)
  // expected-error @below {{any other fixpipe option must be absent, but it is atomic_type}}
  pto.aic_initialize_pipe {id = 5, dir_mask = 1, slot_size = 1024}(c2v_consumer_buf = %b : i32) {atomic_type}
  // expected-error @below {{location must be vec or mat, but it is acc}}
  %0 = pto.reserve_buffer {name = "a", size = 32, location = <acc>, auto = true} -> i32
  // expected-error @below {{when auto is false, base must be given}}
  %1 = pto.reserve_buffer {name = "b", size = 32, location = <vec>, auto = false} -> i32
  // expected-error @below {{peer_func must be a function of this module, or the only public one of that name in a module beside}}
  %2 = pto.import_reserved_buffer {name = "a", peer_func = @absent} -> i32
  // expected-error @below {{the op must be matched by a pto.reserve_buffer of that name in peer_func}}
  %3 = pto.import_reserved_buffer {name = "c", peer_func = @bad_setup} -> i32
  return
}

// -----

func.func @twice(%b: i32) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
  // expected-error @below {{the op must be the only initialiser with its id in the function}}
  pto.aic_initialize_pipe {dir_mask = 1, slot_size = 32}(c2v_consumer_buf = %b : i32)
  // expected-error @below {{the op must be the only initialiser with its id in the function}}
  pto.aic_initialize_pipe {dir_mask = 2, slot_size = 32}(v2c_consumer_buf = %b : i32)
  // expected-error @below {{the op must be the only reservation of that name in its function}}
  %0 = pto.reserve_buffer {name = "a", size = 32, location = <vec>, auto = true} -> i32
  // expected-error @below {{the op must be the only reservation of that name in its function}}
  %1 = pto.reserve_buffer {name = "a", size = 32, location = <vec>, auto = true} -> i32
  return
}

// -----

!odd = !pto.tile_buf<acc, 16x16xf32, valid=15x16, blayout=col_major, slayout=row_major, fractal=1024>
!tile = !pto.tile_buf<vec, 16x16xf32>
func.func @bad_steps(%b: i32, %odd: !odd, %n: index, %lane: i64) {
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 1024}(c2v_consumer_buf = %b : i32)
    // expected-error @below {{the op must be in a function that initialises a pipe with this id}}
    pto.tpush_to_aiv(%odd : !odd) {id = 7, split = 0}
    // expected-error @below {{when tile is a tile or a tensor view and tile's rank is 2, when split is 1, tile's valid row count}}
    pto.tpush_to_aiv(%odd : !odd) {split = 1}
    // expected-error @below {{pto.tpush_to_aiv on A2/A3: when split is 3 or 4, the pipe's gm_slot_tensor must be given or the}}
    pto.tpush_to_aiv(%odd : !odd) {split = 3}
    // expected-error @below {{the pipe's dir_mask must be 2 or 3, but it is 1}}
    pto.tfree_from_aiv {split = 0}
    // expected-error @below {{when entry is a tensor view, the pipe's gm_slot_tensor must be given}}
    %0 = pto.talloc_to_aiv {split = 0} -> !pto.tensor_view<16x16xf32>
  }
  pto.section.vector {
    // expected-error @below {{when valid_row is given, tile's valid shape must be ?x?, but it is 16x16}}
    %1 = pto.tpop_from_aic(%n, %n) {split = 0} -> !tile
    // expected-error @below {{when aiv_subblockid is given, split must not be 0 [op-attribute]}}
    %2 = pto.tpop_from_aic {split = 0} aiv_subblockid(%lane) -> !tile
    // expected-error @below {{split must be between 0 and 4, but it is 5}}
    pto.tfree_from_aic {split = 5}
  }
  // expected-error @below {{the op must be in a vector kernel or section}}
  pto.tfree_from_aic {split = 0}
  return
}

// -----

func.func @repeated(%b: i32) {
  // expected-error @below {{dir_mask is given twice}}
  pto.aic_initialize_pipe {dir_mask = 1, dir_mask = 1}(c2v_consumer_buf = %b : i32)
  return
}
