// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!half2 = vector<2xf16>

func.func @legal(%half2: !half2, %f32: f32, %f16: f16, %n: i64, %i32: i32) {
  // CHECK: pto.absf %half2 : vector<2xf16> -> vector<2xf16>
  %r0 = pto.absf %half2 : !half2 -> !half2
  // CHECK: pto.exp %half2 : vector<2xf16> -> vector<2xf16>
  %r1 = pto.exp %half2 : !half2 -> !half2
  // CHECK: pto.log %half2 : vector<2xf16> -> vector<2xf16>
  %r2 = pto.log %half2 : !half2 -> !half2
  // CHECK: pto.sqrt %half2 : vector<2xf16> -> vector<2xf16>
  %r3 = pto.sqrt %half2 : !half2 -> !half2
  // CHECK: pto.sin %f32 : f32 -> f32
  %r4 = pto.sin %f32 : f32 -> f32
  // CHECK: pto.cos %f32 : f32 -> f32
  %r5 = pto.cos %f32 : f32 -> f32
  // CHECK: pto.ceil %f32 : f32 -> f32
  %r6 = pto.ceil %f32 : f32 -> f32
  // CHECK: pto.floor %f32 : f32 -> f32
  %r7 = pto.floor %f32 : f32 -> f32
  // CHECK: pto.rint %f32 : f32 -> f32
  %r8 = pto.rint %f32 : f32 -> f32
  // CHECK: pto.round %f32 : f32 -> f32
  %r9 = pto.round %f32 : f32 -> f32
  // CHECK: pto.fmax %f16, %f16 : f16, f16 -> f16
  %r10 = pto.fmax %f16, %f16 : f16, f16 -> f16
  // CHECK: pto.fmin %f16, %f16 : f16, f16 -> f16
  %r11 = pto.fmin %f16, %f16 : f16, f16 -> f16
  // CHECK: pto.pow %f16, %f16 : f16, f16 -> f16
  %r12 = pto.pow %f16, %f16 : f16, f16 -> f16
  // CHECK: pto.fma %f32, %f32, %f32 : f32, f32, f32 -> f32
  %r13 = pto.fma %f32, %f32, %f32 : f32, f32, f32 -> f32
  // CHECK: pto.mulhi %n, %n signed : i64, i64 -> i64
  %r14 = pto.mulhi %n, %n signed : i64, i64 -> i64
  // CHECK: pto.mul_i32toi64 %i32, %i32 unsigned : i32, i32 -> i64
  %r15 = pto.mul_i32toi64 %i32, %i32 unsigned : i32, i32 -> i64
  // CHECK: pto.prmt %i32, %i32, %i32 : i32, i32, i32 -> i32
  %r16 = pto.prmt %i32, %i32, %i32 : i32, i32, i32 -> i32
  // CHECK: pto.convert %f32 round(o) nosat : f32 -> f16
  %r17 = pto.convert %f32 round(o) nosat : f32 -> f16
  // CHECK: pto.convert %f32 round(z) sat signed : f32 -> i64
  %r18 = pto.convert %f32 round(z) sat signed : f32 -> i64
  // CHECK: pto.convert %half2 round(h) sat : vector<2xf16> -> !pto.hif8x2
  %r19 = pto.convert %half2 round(h) sat : !half2 -> !pto.hif8x2
  return
}

// -----

func.func @refused(%f32: f32) {
  // expected-error @+1 {{result (f16) must be equal to value (f32)}}
  %r = pto.sqrt %f32 : f32 -> f16
  return
}

// -----

func.func @refused(%i32: i32) {
  // expected-error @+1 {{when src is i32, dst must be f16, bf16 or f32, but it is i64}}
  %r = pto.convert %i32 round(r) sat signed : i32 -> i64
  return
}

// -----

func.func @refused(%f32: f32) {
  // expected-error @+1 {{when src is f32, when dst is i32, i64, bf16 or f32, rounding must be r, a, f, c or z, but it is o}}
  %r = pto.convert %f32 round(o) sat : f32 -> bf16
  return
}

// -----

func.func @refused(%f32: f32) {
  // expected-error @+1 {{when dst is i32 or i64, saturation must be sat, but it is nosat}}
  %r = pto.convert %f32 round(r) nosat signed : f32 -> i32
  return
}

// -----

func.func @refused(%i32: i32) {
  // expected-error @+1 {{when src is i32 or i64 or dst is i32 or i64, signedness must be given}}
  %r = pto.convert %i32 round(r) sat : i32 -> f32
  return
}
