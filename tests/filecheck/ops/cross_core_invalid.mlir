// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics

module attributes {pto.target_arch = "a5"} {
  func.func @on_a5() {
    pto.set_intra_block <PIPE_FIX>, 31
    // expected-error @below {{pto.sync.set on A5: event_id must be between 0 and 15, but it is 20}}
    pto.sync.set <PIPE_V>, 20
    // expected-error @below {{pto.sync.wait on A5: pipe must be PIPE_V, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3 or PIPE_FIX, but it is}}
    pto.sync.wait <PIPE_S>, 0
    return
  }
}

// -----

#soft = #pto.sync_all_mode<soft>
#mix = #pto.sync_core_type<mix>
func.func @illegal(%i: index, %f: !pto.ptr<f32>, %p: !pto.ptr<i32>, %small: !pto.tensor_view<8xi32>) {
  // expected-error @below {{ffts's element type must be i8/si8/ui8 or i64/si64/ui64, but it is f32}}
  pto.set_ffts %f : !pto.ptr<f32>
  // expected-error @below {{ffts_mode must be between 0 and 2, but it is 3}}
  pto.sync.set <PIPE_V>, 0 {ffts_mode = 3 : i32}
  // expected-error @below {{when event_id_dyn is given, event_id must not be given}}
  pto.sync.wait <PIPE_V>, %i {event_id = 0 : i32}
  // expected-error @below {{ffts_mode must be 0, but it is 2}}
  pto.set_cross_block <PIPE_V>, 0 {ffts_mode = 2 : i32}
  // expected-error @below {{pto.set_intra_block on A2/A3: event_id must be between 0 and 15, but it is 16}}
  pto.set_intra_block <PIPE_FIX>, 16
  // expected-error @below {{when mode is hard, gm_workspace must not be given}}
  pto.syncall(%p : !pto.ptr<i32>) mode = #pto.sync_all_mode<hard>, core_type = #mix
  // expected-error @below {{when mode is not hard, gm_workspace must be given}}
  pto.syncall() mode = #soft, core_type = #mix
  // expected-error @below {{when it is not given scratch tiles, the workspace's element type must be i32/si32/ui32, but it is}}
  pto.syncall(%f : !pto.ptr<f32>) mode = #soft, core_type = #mix
  // expected-error @below {{when it is not given scratch tiles, the workspace's element count must be at least 16, but it is 8}}
  pto.syncall(%small : !pto.tensor_view<8xi32>) mode = #soft, core_type = #mix
  // expected-error @below {{used_cores must be i32, but it is index}}
  pto.syncall(%p, %i : !pto.ptr<i32>, index) mode = #soft, core_type = #mix
  return
}
