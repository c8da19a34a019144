// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics

!values = !pto.tile_buf<vec, 1x128xf32>
!idx = !pto.tile_buf<vec, 1x128xui32>
!small = !pto.tile_buf<vec, 1x32xf32>
!pairs = !pto.tile_buf<vec, 1x256xf32>
!other = !pto.tile_buf<vec, 1x256xf32>
!merged = !pto.tile_buf<vec, 1x512xf32>
!tmp = !pto.tile_buf<vec, 1x512xf32>
!rows = !pto.tile_buf<vec, 2x256xf32>

module attributes {pto.target_arch = "a3"} {
  func.func @a3(
      %values: !values, %idx: !idx, %small: !small, %pairs: !pairs, %other: !other, %merged: !merged,
      %tmp: !tmp, %rows: !rows, %taken: vector<4xi16>, %two: vector<2xi16>) {
    %c64 = arith.constant 64 : i32
    %c48 = arith.constant 48 : i32
    // expected-error @+1 {{idx's element type must be}}
    pto.tsort32 ins(%values, %values : !values, !values) outs(%pairs : !pairs)
    // expected-error @+1 {{tmp's size in bytes (128)}}
    pto.tsort32 ins(%values, %idx, %small : !values, !idx, !small) outs(%pairs : !pairs)
    // expected-error @+1 {{block_len must be a multiple of 64}}
    pto.tmrgsort ins(%pairs, %c48 : !pairs, i32) outs(%other : !other)
    // expected-error @+1 {{row count must be 1}}
    pto.tmrgsort ins(%rows, %c64 : !rows, i32) outs(%other : !other)
    // expected-error @+1 {{the total column count of srcs (768)}}
    pto.tmrgsort ins(%pairs, %other, %pairs, %tmp : !pairs, !other, !pairs, !tmp) outs(%merged, %taken : !merged, vector<4xi16>)
    // expected-error @+1 {{excuted's shape must be 4}}
    pto.tmrgsort ins(%pairs, %other, %tmp : !pairs, !other, !tmp) outs(%merged, %two : !merged, vector<2xi16>)
    return
  }
}
