// Doubles %rows / 16 tiles in place, through three slots, with no flags yet.
!tile = !pto.tile_buf<vec, 16x64xf32>
!tensor = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

module attributes {pto.target_arch = "a3"} {
  func.func @double(%data: !pto.ptr<f32>, %rows: index) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %c16 = arith.constant 16 : index
    %c64 = arith.constant 64 : index
    %c4096 = arith.constant 4096 : index
    %two = arith.constant 2.0 : f32
    %all = pto.make_tensor_view %data, shape = [%rows, %c64], strides = [%c64, %c1] : !tensor
    scf.for %row = %c0 to %rows step %c16 {
      %count = arith.divsi %row, %c16 : index
      %slot = arith.remsi %count, %c3 : index
      %offset = arith.muli %slot, %c4096 : index
      %address = arith.index_cast %offset : index to i64
      %x = pto.alloc_tile addr = %address : !tile
      %part = pto.partition_view %all, offsets = [%row, %c0], sizes = [%c16, %c64] : !tensor -> !window
      pto.tload ins(%part : !window) outs(%x : !tile)
      pto.tmuls ins(%x, %two : !tile, f32) outs(%x : !tile)
      pto.tstore ins(%x : !tile) outs(%part : !window)
    }
    return
  }
}
