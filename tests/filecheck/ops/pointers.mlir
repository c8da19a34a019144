// RUN: pto-opt %s --checks ops --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --split-input-file --emit generic | pto-opt - --checks ops --split-input-file | filecheck %s

!ptr = !pto.ptr<f32, gm>
func.func @legal(%p: !ptr, %i: index, %n: i64, %m: memref<8xf32, #pto.address_space<vec>>) {
  // CHECK: %moved = pto.addptr %p, %i : <f32, gm> -> <f32, gm>
  %moved = pto.addptr %p, %i : !ptr -> <f32>
  // CHECK: %bytes = pto.castptr %p : !pto.ptr<f32, gm> -> !pto.ptr<i8, gm>
  %bytes = pto.castptr %p : !ptr -> !pto.ptr<i8>
  // CHECK: %local = pto.castptr %m : memref<8xf32, #pto.address_space<vec>> -> !pto.ptr<f32, ub>
  %local = pto.castptr %m : memref<8xf32, #pto.address_space<vec>> -> !pto.ptr<f32, ub>
  // CHECK: %made = pto.inttoptr %n : i64 -> <f32, gm>
  %made = pto.inttoptr %n : i64 -> !ptr
  // CHECK: %addr = pto.ptrtoint %p : <f32, gm> -> i64
  %addr = pto.ptrtoint %p : !ptr -> i64
  // CHECK: %x = pto.load_scalar %p[%i] : <f32, gm> -> f32
  %x = pto.load_scalar %p[%i] : !ptr -> f32
  // CHECK: pto.store_scalar %x, %p[%i] : <f32, gm>, f32
  pto.store_scalar %x, %p[%i] : !ptr, f32
  return
}
