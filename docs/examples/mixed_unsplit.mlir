// out = a @ b + 1, for 16 x 16 matrices, written as if one core could do it all.
//
// `pto-opt -p pto-split-mixed-kernel` deals the ops out to a cube section and a vector section.
// It has no flags: ptoas inserts them. %product is a 16 x 16 buffer, and %counter 16 zeroed words.
!view = !pto.tensor_view<?x?xf32>
!part = !pto.partition_tensor_view<16x16xf32>
!mat = !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>
!left = !pto.tile_buf<left, 16x16xf32, slayout=row_major>
!right = !pto.tile_buf<right, 16x16xf32, slayout=col_major>
!acc = !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>
!vec = !pto.tile_buf<vec, 16x16xf32>
!f32s = !pto.ptr<f32>

module attributes {pto.target_arch = "a3"} {
  func.func @matmul_add(%a: !f32s, %b: !f32s, %out: !f32s, %product: !f32s, %counter: !pto.ptr<i32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %one = arith.constant 1.0 : f32
    %a_view = pto.make_tensor_view %a, shape = [%c16, %c16], strides = [%c16, %c1] : !view
    %b_view = pto.make_tensor_view %b, shape = [%c16, %c16], strides = [%c16, %c1] : !view
    %out_view = pto.make_tensor_view %out, shape = [%c16, %c16], strides = [%c16, %c1] : !view
    %product_view = pto.make_tensor_view %product, shape = [%c16, %c16], strides = [%c16, %c1] : !view
    %a_part = pto.partition_view %a_view, offsets = [%c0, %c0], sizes = [%c16, %c16] : !view -> !part
    %b_part = pto.partition_view %b_view, offsets = [%c0, %c0], sizes = [%c16, %c16] : !view -> !part
    %out_part = pto.partition_view %out_view, offsets = [%c0, %c0], sizes = [%c16, %c16] : !view -> !part
    %product_part = pto.partition_view %product_view, offsets = [%c0, %c0], sizes = [%c16, %c16] : !view -> !part

    %a_mat = pto.alloc_tile : !mat
    %b_mat = pto.alloc_tile : !mat
    %left = pto.alloc_tile : !left
    %right = pto.alloc_tile : !right
    %acc = pto.alloc_tile : !acc
    pto.tload ins(%a_part : !part) outs(%a_mat : !mat)
    pto.tload ins(%b_part : !part) outs(%b_mat : !mat)
    pto.tmov ins(%a_mat : !mat) outs(%left : !left)
    pto.tmov ins(%b_mat : !mat) outs(%right : !right)
    pto.tmatmul ins(%left, %right : !left, !right) outs(%acc : !acc)
    pto.tstore ins(%acc : !acc) outs(%product_part : !part)

    pto.barrier <PIPE_ALL>
    pto.syncall(%counter : !pto.ptr<i32>) mode = #pto.sync_all_mode<soft>, core_type = #pto.sync_core_type<mix>

    %x = pto.alloc_tile : !vec
    pto.tload ins(%product_part : !part) outs(%x : !vec)
    pto.tadds ins(%x, %one : !vec, f32) outs(%x : !vec)
    pto.tstore ins(%x : !vec) outs(%out_part : !part)
    return
  }
}
