// RUN: pto-opt %s --checks ops --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --split-input-file --emit generic | pto-opt - --checks ops --split-input-file | filecheck %s

!view = !pto.tensor_view<32x?xf32>
func.func @legal(%p: !pto.ptr<f32>, %n: index) {
  %c16 = arith.constant 16 : index
  // CHECK: %v = pto.make_tensor_view %p, shape = [%n, %n], strides = [%n, %n] {layout = #pto.layout<nd>} : {{.*}}
  %v = pto.make_tensor_view %p, shape = [%n, %n], strides = [%n, %n] {layout = #pto.layout<nd>} : !view
  // CHECK: %inferred = pto.partition_view %v, offsets = [%c16, %n], sizes = [%c16, %n] : {{.*}}
  %inferred = pto.partition_view %v, offsets = [%c16, %n], sizes = [%c16, %n] : !view -> !pto.partition_tensor_view<16x?xf32>
  // CHECK: %stated = pto.partition_view %v, offsets = [%n, %n], sizes = [%n, %n] : {{.*}} -> {{.*}}
  %stated = pto.partition_view %v, offsets = [%n, %n], sizes = [%n, %n] : !view -> !pto.partition_tensor_view<8x8xf32>
  // CHECK: %dim = pto.get_tensor_view_dim %v, %n : {{.*}} -> index
  %dim = pto.get_tensor_view_dim %v, %n : !view -> index
  // CHECK: %stride = pto.get_tensor_view_stride %v, %n : {{.*}} -> index
  %stride = pto.get_tensor_view_stride %v, %n : !view -> index
  // CHECK: %entry = pto.declare_global -> {{.*}}
  %entry = pto.declare_global -> !view
  return
}
