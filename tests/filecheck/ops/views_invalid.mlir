// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics

!view = !pto.tensor_view<32x?xf32>
func.func @illegal(%p: !pto.ptr<f32>, %v: !view, %n: index) {
  %c0 = arith.constant 0 : index
  %c24 = arith.constant 24 : index
  // expected-error @below {{shape's length (1) must be equal to result's rank (2)}}
  %0 = pto.make_tensor_view %p, shape = [%n], strides = [%n, %n] : !view
  // expected-error @below {{offsets's length (1) must be equal to source's rank (2)}}
  %1 = pto.partition_view %v, offsets = [%n], sizes = [%n, %n] : !view
  // expected-error @below {{sizes[1] must be more than 0, but it is 0}}
  %2 = pto.partition_view %v, offsets = [%n, %n], sizes = [%n, %c0] : !view
  // expected-error @below {{(offsets[0] + sizes[0]) (48) must be at most source's shape[0] (32)}}
  %3 = pto.partition_view %v, offsets = [%c24, %n], sizes = [%c24, %n] : !view
  // expected-error @below {{when result's rank is equal to source's rank, result's shape[0] (8) must be equal to}}
  %4 = pto.partition_view %v, offsets = [%n, %n], sizes = [%c24, %n] : !view -> !pto.partition_tensor_view<8x8xf32>
  return
}
