// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!rowidx = !pto.tile_buf<vec, 1x64xi32>
!f32 = !pto.tile_buf<vec, 16x64xf32>
module attributes {pto.target_arch = "a3"} {
  func.func @legal_on_a3(%n: i32, %rowidx: !rowidx, %f32: !f32) {
    // CHECK: pto.tci ins(%n : {{.*}}) outs(%rowidx : {{.*}}) {descending = false}
    pto.tci ins(%n : i32) outs(%rowidx : !rowidx) {descending = false}
    // CHECK: pto.tci ins(%n, %f32 : {{.*}}) outs(%rowidx : {{.*}}) {descending = true}
    pto.tci ins(%n, %f32 : i32, !f32) outs(%rowidx : !rowidx) {descending = true}
    // CHECK: pto.ttri ins(%n : {{.*}}) outs(%f32 : {{.*}})
    pto.ttri ins(%n : i32) outs(%f32 : !f32)
    // CHECK: pto.ttri ins(%n {upperOrLower = 1 : {{.*}}) outs(%f32 : {{.*}})
    pto.ttri ins(%n {upperOrLower = 1 : i32} : i32) outs(%f32 : !f32)
    return
  }
}

// -----

!i32 = !pto.tile_buf<vec, 16x64xi32>
!i16 = !pto.tile_buf<vec, 16x64xi16>
!keys = !pto.tile_buf<vec, 16x1xi8, blayout=col_major>
!bins = !pto.tile_buf<vec, 16x256xi32>
!prefix = !pto.tile_buf<vec, 2x64xi8>
module attributes {pto.target_arch = "a5"} {
  func.func @legal_on_a5(%n: i32, %i32: !i32, %i16: !i16, %keys: !keys, %bins: !bins, %prefix: !prefix) {
    // CHECK: pto.trandom ins(%n, %n, %n, %n, %n, %n {rounds = 7 : {{.*}}) outs(%i32 : {{.*}})
    pto.trandom ins(%n, %n, %n, %n, %n, %n {rounds = 7 : i32} : i32, i32, i32, i32, i32, i32) outs(%i32 : !i32)
    // CHECK: pto.thistogram ins(%i16, %keys : {{.*}}) outs(%bins : {{.*}})
    pto.thistogram ins(%i16, %keys : !i16, !keys) outs(%bins : !bins)
    // CHECK: pto.thistogram ins(%i32, %prefix : {{.*}}) outs(%bins : {{.*}}) {byte = 1 : i32}
    pto.thistogram ins(%i32, %prefix : !i32, !prefix) outs(%bins : !bins) {byte = 1 : i32}
    // CHECK: pto.thistogram ins(%i32, %keys : {{.*}}) outs(%bins : {{.*}}) {byte = 3 : i32}
    pto.thistogram ins(%i32, %keys : !i32, !keys) outs(%bins : !bins) {byte = 3 : i32}
    // CHECK: pto.thistogram ins(%i16, %keys : {{.*}}) outs(%bins : {{.*}}) {isMSB = false}
    pto.thistogram ins(%i16, %keys : !i16, !keys) outs(%bins : !bins) {isMSB = false}
    return
  }
}

// -----

!rowidx = !pto.tile_buf<vec, 1x64xi32>
!columnidx = !pto.tile_buf<vec, 16x1xi32, blayout=col_major>
!row = !pto.tile_buf<vec, 1x64xf32>
!f32 = !pto.tile_buf<vec, 16x64xf32>
!i32 = !pto.tile_buf<vec, 16x64xi32>
!i16 = !pto.tile_buf<vec, 16x64xi16>
!keys = !pto.tile_buf<vec, 16x1xi8, blayout=col_major>
!bins = !pto.tile_buf<vec, 16x256xi32>
module attributes {pto.target_arch = "a3"} {
  func.func @refused_on_a3(%k: i16, %rowidx: !rowidx, %n: i32, %columnidx: !columnidx, %row: !row, %f32: !f32, %i32: !i32,
      %i16: !i16, %keys: !keys, %bins: !bins) {
    // expected-error @+1 {{s's element type (i16) must be equal to dst's element type (i32)}}
    pto.tci ins(%k : i16) outs(%rowidx : !rowidx)
    // expected-error @+1 {{dst's column count must be more than 1}}
    pto.tci ins(%n : i32) outs(%columnidx : !columnidx)
    // expected-error @+1 {{when dst's element width in bits is 32, tmp's size in bytes must be at least 768}}
    pto.tci ins(%n, %row : i32, !row) outs(%rowidx : !rowidx)
    // expected-error @+1 {{upperOrLower must be 0 or 1}}
    pto.ttri ins(%n {upperOrLower = 2 : i32} : i32) outs(%f32 : !f32)
    // expected-error @+1 {{the target must be A5}}
    pto.trandom ins(%n, %n, %n, %n, %n, %n : i32, i32, i32, i32, i32, i32) outs(%i32 : !i32)
    // expected-error @+1 {{the target must be A5}}
    pto.thistogram ins(%i16, %keys : !i16, !keys) outs(%bins : !bins)
    return
  }
}

// -----

!i32 = !pto.tile_buf<vec, 16x64xi32>
!i16 = !pto.tile_buf<vec, 16x64xi16>
!keys = !pto.tile_buf<vec, 16x1xi8, blayout=col_major>
!bins = !pto.tile_buf<vec, 16x256xi32>
!prefix = !pto.tile_buf<vec, 2x64xi8>
module attributes {pto.target_arch = "a5"} {
  func.func @refused_on_a5(%n: i32, %i32: !i32, %i16: !i16, %keys: !keys, %bins: !bins, %prefix: !prefix) {
    // expected-error @+1 {{rounds must be 7 or 10}}
    pto.trandom ins(%n, %n, %n, %n, %n, %n {rounds = 8 : i32} : i32, i32, i32, i32, i32, i32) outs(%i32 : !i32)
    // expected-error @+1 {{dst's column count must be at least 256}}
    pto.thistogram ins(%i16, %keys : !i16, !keys) outs(%i32 : !i32)
    // expected-error @+1 {{when src's element width in bits is 16, byte must be at most 1}}
    pto.thistogram ins(%i16, %keys : !i16, !keys) outs(%bins : !bins) {byte = 2 : i32}
    // expected-error @+1 {{when src's element width in bits is 32 and byte is less than 3, idx's row count (2) must be equal to the number of higher bytes (3)}}
    pto.thistogram ins(%i32, %prefix : !i32, !prefix) outs(%bins : !bins) {byte = 0 : i32}
    // expected-error @+1 {{when src's element width in bits is 32 and byte is less than 3, idx's row count (2) must be equal to the number of higher bytes (3)}}
    pto.thistogram ins(%i32, %prefix : !i32, !prefix) outs(%bins : !bins) {isMSB = false}
    // expected-error @+1 {{byte (1) must be equal to the byte that isMSB names (0)}}
    pto.thistogram ins(%i16, %keys : !i16, !keys) outs(%bins : !bins) {byte = 1 : i32, isMSB = false}
    return
  }
}
