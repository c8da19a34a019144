// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics

func.func @illegal(%i: index, %p: !pto.ptr<f32, ub>) {
  // expected-error @below {{op_type must not be PIPE_ALL or PIPE_UNASSIGNED, but it is PIPE_ALL}}
  pto.get_buf "PIPE_ALL", 0
  // expected-error @below {{buf_id must be between 0 and 31, but it is 32}}
  pto.rls_buf "PIPE_V", 32
  // expected-error @below {{mode must be at least 0, but it is -1}}
  pto.get_buf_dyn "PIPE_V", %i, -1
  // expected-error @below {{space must be gm or zero, but it is vec}}
  pto.cmo.cacheinvalid all #pto.address_space<vec>
  // expected-error @below {{addr's memory space must be gm, but it is vec}}
  pto.cmo.cacheinvalid %p single_cache_line : !pto.ptr<f32, ub>
  return
}
