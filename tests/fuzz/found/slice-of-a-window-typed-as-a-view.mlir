// pto-fuzz: {"property": "mangled-mlir", "options": {}}
func.func @k(%v: !pto.tensor_view<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %a = "pto.partition_view"(%v, %c0, %c0, %c8, %c8) <{operandSegmentSizes = array<i32: 1, 2, 2>}> : (!pto.tensor_view<?x?xf32>, index, index, index, index) -> !pto.tensor_view<8x8xf32>
  %b = "pto.partition_view"(%a, %c0, %c0, %c8, %c8) <{operandSegmentSizes = array<i32: 1, 2, 2>}> : (!pto.tensor_view<8x8xf32>, index, index, index, index) -> !pto.partition_tensor_view<8x8xf32>
  return
}
