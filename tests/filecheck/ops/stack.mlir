// RUN: pto-opt %s --checks ops --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --split-input-file --emit generic | pto-opt - --checks ops --split-input-file | filecheck %s

!array = !pto.local_array<4x4xi32>
!struct = !pto.struct<f32, !pto.struct<i8, i32>>
func.func @legal(%i: index) {
  // CHECK: %a = pto.declare_local_array -> {{.*}}
  %a = pto.declare_local_array -> !array
  // CHECK: %x = pto.local_array_get %a[%i, %i] : {{.*}} -> i32
  %x = pto.local_array_get %a[%i, %i] : !array -> i32
  // CHECK: pto.local_array_set %a[%i, %i], %x : {{.*}}, i32
  pto.local_array_set %a[%i, %i], %x : !array, i32
  // CHECK: %s = pto.declare_struct -> !pto.struct<f32, !pto.struct<i8, i32>>
  %s = pto.declare_struct -> !struct
  // CHECK: pto.struct_set %s[1, 1], %x : !pto.struct<f32, !pto.struct<i8, i32>>, i32
  pto.struct_set %s[1, 1], %x : !struct, i32
  // CHECK: %y = pto.struct_get %s[0] : !pto.struct<f32, !pto.struct<i8, i32>> -> f32
  %y = pto.struct_get %s[0] : !struct -> f32
  // CHECK: %ids = pto.declare_eventid_array -> !pto.eventid_array<2>
  %ids = pto.declare_eventid_array -> !pto.eventid_array<2>
  // CHECK: pto.eventid_array_set %ids[%i], %i : !pto.eventid_array<2>
  pto.eventid_array_set %ids[%i], %i : !pto.eventid_array<2>
  // CHECK: %id = pto.eventid_array_get %ids[%i] : !pto.eventid_array<2>
  %id = pto.eventid_array_get %ids[%i] : !pto.eventid_array<2>
  return
}
