// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!half2 = vector<2xf16>
!memref = memref<64xf32>
!gm = !pto.ptr<f32, gm>
!gm_i32 = !pto.ptr<i32, gm>
!gm_half2 = !pto.ptr<vector<2xf16>, gm>
!ub = !pto.ptr<f32, ub>

func.func @legal(%memref: !memref, %index: index, %f32: f32, %ub: !ub, %gm: !gm, %gm_i32: !gm_i32, %i32: i32, %gm_half2: !gm_half2, %half2: !half2) attributes {pto.simt_entry} {
  // CHECK: pto.load %memref[%index] : memref<64xf32> -> f32
  %r0 = pto.load %memref[%index] : !memref -> f32
  // CHECK: pto.store %f32, %ub[%index] : !pto.ptr<f32, ub>, f32
  pto.store %f32, %ub[%index] : !ub, f32
  // CHECK: pto.ldg %gm[%index] l1cache(uncache) l2cache(nakeep) : !pto.ptr<f32, gm> -> f32
  %r1 = pto.ldg %gm[%index] l1cache(uncache) l2cache(nakeep) : !gm -> f32
  // CHECK: pto.stg %f32, %gm[%index] l1cache(cache) l2cache(nmfv) :
  pto.stg %f32, %gm[%index] : !gm, f32
  // CHECK: "pto.ldg"(%gm, %index) : (!pto.ptr<f32, gm>, index) -> f32
  %r2 = "pto.ldg"(%gm, %index) : (!gm, index) -> f32
  // CHECK: pto.atomic_exch %gm, %f32 l2cache(wbhred) : !pto.ptr<f32, gm>, f32 -> f32
  %r3 = pto.atomic_exch %gm, %f32 l2cache(wbhred) : !gm, f32 -> f32
  // CHECK: pto.atomic_add %gm, %f32 l2cache(wbhred) : !pto.ptr<f32, gm>, f32 -> f32
  %r4 = pto.atomic_add %gm, %f32 l2cache(wbhred) : !gm, f32 -> f32
  // CHECK: pto.atomic_sub %gm, %f32 l2cache(wbhred) : !pto.ptr<f32, gm>, f32 -> f32
  %r5 = pto.atomic_sub %gm, %f32 l2cache(wbhred) : !gm, f32 -> f32
  // CHECK: pto.atomic_max %gm, %f32 l2cache(wbhred) : !pto.ptr<f32, gm>, f32 -> f32
  %r6 = pto.atomic_max %gm, %f32 l2cache(wbhred) : !gm, f32 -> f32
  // CHECK: pto.atomic_min %gm, %f32 l2cache(wbhred) : !pto.ptr<f32, gm>, f32 -> f32
  %r7 = pto.atomic_min %gm, %f32 l2cache(wbhred) : !gm, f32 -> f32
  // CHECK: pto.atomic_and %gm_i32, %i32 l2cache(nmfv) unsigned : !pto.ptr<i32, gm>, i32 -> i32
  %r8 = pto.atomic_and %gm_i32, %i32 l2cache(nmfv) unsigned : !gm_i32, i32 -> i32
  // CHECK: pto.atomic_or %gm_i32, %i32 l2cache(nmfv) unsigned : !pto.ptr<i32, gm>, i32 -> i32
  %r9 = pto.atomic_or %gm_i32, %i32 l2cache(nmfv) unsigned : !gm_i32, i32 -> i32
  // CHECK: pto.atomic_xor %gm_i32, %i32 l2cache(nmfv) unsigned : !pto.ptr<i32, gm>, i32 -> i32
  %r10 = pto.atomic_xor %gm_i32, %i32 l2cache(nmfv) unsigned : !gm_i32, i32 -> i32
  // CHECK: pto.atomic_cas %gm_i32, %i32, %i32 l2cache(nmfv) : !pto.ptr<i32, gm>, i32 -> i32
  %r11 = pto.atomic_cas %gm_i32, %i32, %i32 l2cache(nmfv) : !gm_i32, i32 -> i32
  // CHECK: pto.atomic_add %gm_half2, %half2 l2cache(nmfv) : !pto.ptr<vector<2xf16>, gm>, vector<2xf16> -> vector<2xf16>
  %r12 = pto.atomic_add %gm_half2, %half2 l2cache(nmfv) : !gm_half2, !half2 -> !half2
  return
}

func.func @entry(%gm_i32: !gm_i32, %index: index, %i32: i32) attributes {pto.entry} {
  // CHECK: pto.ld_dev %gm_i32[%index] : !pto.ptr<i32, gm> -> i32
  %r13 = pto.ld_dev %gm_i32[%index] : !gm_i32 -> i32
  // CHECK: pto.st_dev %i32, %gm_i32[%index] : !pto.ptr<i32, gm>, i32
  pto.st_dev %i32, %gm_i32[%index] : !gm_i32, i32
  return
}

// -----

!ub = !pto.ptr<f32, ub>

func.func @refused(%ub: !ub, %index: index) {
  // expected-error @+1 {{value (i32) must be equal to ptr's element type (f32)}}
  %r = pto.load %ub[%index] : !ub -> i32
  return
}

// -----

!gm = !pto.ptr<f32, gm>

func.func @refused(%gm: !gm, %index: index) {
  // expected-error @+1 {{the op must be inside a pto.simt_entry function or a pto.section.simt}}
  %r = pto.ldg %gm[%index] : !gm -> f32
  return
}

// -----

!ub = !pto.ptr<f32, ub>

func.func @refused(%ub: !ub, %index: index) attributes {pto.simt_entry} {
  // expected-error @+1 {{ptr's memory must be gm, but it is ub}}
  %r = pto.ldg %ub[%index] : !ub -> f32
  return
}

// -----

!gm_i32 = !pto.ptr<i32, gm>

func.func @refused(%gm_i32: !gm_i32, %index: index) {
  // expected-error @+1 {{the op must be inside a pto.entry function}}
  %r = pto.ld_dev %gm_i32[%index] : !gm_i32 -> i32
  return
}

// -----

!gm = !pto.ptr<f32, gm>

func.func @refused(%gm: !gm, %f32: f32) {
  // expected-error @+1 {{value must be i32 or i64, but it is f32}}
  %r = pto.atomic_or %gm, %f32 : !gm, f32 -> f32
  return
}

// -----

!l1 = !pto.ptr<f32, l1>

func.func @refused(%l1: !l1, %f32: f32) {
  // expected-error @+1 {{when value is not i64, ptr's memory must be gm or ub, but it is l1}}
  %r = pto.atomic_add %l1, %f32 : !l1, f32 -> f32
  return
}

// -----

!half2 = vector<2xf16>
!gm_half2 = !pto.ptr<vector<2xf16>, gm>

func.func @refused(%gm_half2: !gm_half2, %half2: !half2) attributes {pto.simt_entry} {
  // expected-error @+1 {{when value is a vector of 2 lanes (f16 or bf16), the op must be one whose result is never used}}
  %old = pto.atomic_add %gm_half2, %half2 : !gm_half2, !half2 -> !half2
  %used = pto.absf %old : !half2 -> !half2
  return
}
