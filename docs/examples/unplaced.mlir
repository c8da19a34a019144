// Three tiles of 64 KiB, with no addresses and no flags. Vec has room for two.
!T = !pto.tile_buf<vec, 128x128xf32>
!W = !pto.partition_tensor_view<128x128xf32>

func.func @chain(%in: !W, %out: !W) {
  %x = pto.alloc_tile : !T
  pto.tload ins(%in : !W) outs(%x : !T)
  %square = pto.alloc_tile : !T
  pto.tmul ins(%x, %x : !T, !T) outs(%square : !T)
  %result = pto.alloc_tile : !T
  pto.texp ins(%square : !T) outs(%result : !T)
  pto.tstore ins(%result : !T) outs(%out : !W)
  return
}
