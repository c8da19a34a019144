// RUN: pto-opt %s --checks ops --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --split-input-file --emit generic | pto-opt --checks ops --split-input-file | filecheck %s

!values = !pto.tile_buf<vec, 1x128xf32>
!idx = !pto.tile_buf<vec, 1x128xui32>
!pairs = !pto.tile_buf<vec, 1x256xf32>
!other = !pto.tile_buf<vec, 1x256xf32>
!merged = !pto.tile_buf<vec, 1x512xf32>
!tmp = !pto.tile_buf<vec, 1x512xf32>

module attributes {pto.target_arch = "a3"} {
  func.func @a3(
      %values: !values, %idx: !idx, %pairs: !pairs, %other: !other, %merged: !merged, %tmp: !tmp,
      %taken: vector<4xi16>) {
    %c64 = arith.constant 64 : i32
    // CHECK: pto.tsort32 ins(%values, %idx : {{.*}}) outs(%pairs : {{.*}})
    pto.tsort32 ins(%values, %idx : !values, !idx) outs(%pairs : !pairs)
    // CHECK: pto.tsort32 ins(%values, %idx, %tmp : {{.*}}) outs(%pairs : {{.*}})
    pto.tsort32 ins(%values, %idx, %tmp : !values, !idx, !tmp) outs(%pairs : !pairs)
    // CHECK: pto.tmrgsort ins(%pairs, %c64 : {{.*}}, i32) outs(%other : {{.*}})
    pto.tmrgsort ins(%pairs, %c64 : !pairs, i32) outs(%other : !other)
    // CHECK: pto.tmrgsort ins(%pairs, %other, %tmp {exhausted = true} : {{.*}}) outs(%merged, %taken : {{.*}}, vector<4xi16>)
    pto.tmrgsort ins(%pairs, %other, %tmp {exhausted = true} : !pairs, !other, !tmp) outs(%merged, %taken : !merged, vector<4xi16>)
    // CHECK: pto.tmrgsort ins(%pairs, %other no_tmp {exhausted = false} : {{.*}}) outs(%merged, %taken : {{.*}}, vector<4xi16>)
    pto.tmrgsort ins(%pairs, %other no_tmp {exhausted = false} : !pairs, !other) outs(%merged, %taken : !merged, vector<4xi16>)
    return
  }
}
