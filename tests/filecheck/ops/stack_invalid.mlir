// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics

!array = !pto.local_array<4x4xi32>
!struct = !pto.struct<f32, !pto.struct<i8, i32>>
func.func @illegal(%a: !array, %s: !struct, %i: index, %x: f32) {
  // expected-error @below {{indices's length (1) must be equal to array's rank (2)}}
  %0 = pto.local_array_get %a[%i] : !array -> i32
  // expected-error @below {{array's element type (i32) must be equal to value (f32)}}
  pto.local_array_set %a[%i, %i], %x : !array, f32
  // expected-error @below {{path (1) must be the way to a scalar member of s (!pto.struct<f32, !pto.struct<i8, i32>>)}}
  %1 = pto.struct_get %s[1] : !struct -> i8
  // expected-error @below {{the member of s at path (i8) must be equal to value (f32)}}
  pto.struct_set %s[1, 0], %x : !struct, f32
  return
}

// -----

func.func @escapes() -> !pto.struct<f32> {
  // expected-error @below {{the struct must not be returned or yielded}}
  %s = pto.declare_struct -> !pto.struct<f32>
  return %s : !pto.struct<f32>
}
