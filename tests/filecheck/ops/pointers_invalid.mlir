// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics

!ptr = !pto.ptr<f32, gm>
func.func @illegal(%p: !ptr, %i: index, %n: i64, %h: f16, %m: memref<8xf32, #pto.address_space<vec>>) {
  // expected-error @below {{result (!pto.ptr<f16, gm>) must be equal to ptr (!pto.ptr<f32, gm>)}}
  %0 = pto.addptr %p, %i : !ptr -> !pto.ptr<f16>
  // expected-error @below {{when input is not a pointer, result must be a pointer, but it is i32}}
  %1 = pto.castptr %n : i64 -> i32
  // expected-error @below {{when input is a pointer, result's memory space (vec) must be equal to input's memory space (gm)}}
  %2 = pto.castptr %p : !ptr -> !pto.ptr<f32, ub>
  // expected-error @below {{result's memory space (gm) must be equal to input's memory space (vec)}}
  %3 = pto.castptr %m : memref<8xf32, #pto.address_space<vec>> -> !ptr
  // expected-error @below {{result's element type must be i8/si8/ui8, i16/si16/ui16, i32/si32/ui32, i64/si64/ui64, f16, bf16,}}
  %4 = pto.inttoptr %n : i64 -> !pto.ptr<i1>
  // expected-error @below {{ptr's element type (f32) must be equal to value (f16)}}
  %5 = pto.load_scalar %p[%i] : !ptr -> f16
  // expected-error @below {{ptr's element type (f32) must be equal to value (f16)}}
  pto.store_scalar %h, %p[%i] : !ptr, f16
  return
}
