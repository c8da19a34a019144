// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics

!vec = !pto.tile_buf<vec, 16x16xf16>
!wide = !pto.tile_buf<vec, 16x32xf16>
!mat = !pto.tile_buf<mat, 16x16xf16, blayout=col_major, slayout=row_major>
!bytes = !pto.tile_buf<mat, 16x16xi8, blayout=col_major, slayout=row_major>
!left = !pto.tile_buf<left, 16x16xf16, slayout=row_major>
!right = !pto.tile_buf<right, 16x16xf16, slayout=col_major>
!acc = !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>
!exponents = !pto.tile_buf<vec, 16x2xui8>
!packed = !pto.tile_buf<vec, 16x2xui8, slayout=row_major>
!tmp = !pto.tile_buf<vec, 1x96xui8>

module attributes {pto.target_arch = "a3"} {
  func.func @a3(
      %vec: !vec, %wide: !wide, %mat: !mat, %bytes: !bytes, %left: !left, %right: !right, %acc: !acc,
      %exponents: !exponents, %packed: !packed, %tmp: !tmp) {
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    // expected-error @+1 {{dst's memory space must be vec}}
    pto.tmov ins(%vec : !vec) outs(%mat : !mat)
    // expected-error @+1 {{dst's shape (16x32)}}
    pto.tmov ins(%vec : !vec) outs(%wide : !wide)
    // expected-error @+1 {{src's memory space must be acc}}
    pto.tmov ins(%mat : !mat) outs(%left : !left) {reluPreMode = #pto<relu_pre_mode normal_relu>}
    // expected-error @+1 {{the target must be A5}}
    pto.tmov ins(%exponents : !exponents, %tmp : !tmp) outs(%packed : !packed)
    // expected-error @+1 {{must be at most src's row count}}
    pto.textract ins(%mat, %c8, %c0 : !mat, index, index) outs(%right : !right)
    // expected-error @+1 {{dst's memory space must be left or right}}
    pto.textract ins(%mat, %c0, %c0 : !mat, index, index) outs(%vec : !vec)
    // expected-error @+1 {{must be at most dst's row count}}
    pto.tinsert ins(%vec, %c8, %c0 : !vec, index, index) outs(%wide : !wide)
    // expected-error @+1 {{the element types of src}}
    pto.tinsert ins(%acc, %c0, %c0 : !acc, index, index) outs(%bytes : !bytes)
    return
  }
}

// -----

!vec = !pto.tile_buf<vec, 16x16xf16>
!vec_nz = !pto.tile_buf<vec, 16x16xf16, blayout=col_major, slayout=row_major>
!mat = !pto.tile_buf<mat, 16x16xf16, blayout=col_major, slayout=row_major>
!acc = !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>
!scales = !pto.tile_buf<scaling, 1x16xi64>
!exponents = !pto.tile_buf<vec, 16x2xui8>
!packed = !pto.tile_buf<vec, 16x2xui8, slayout=row_major>
!small = !pto.tile_buf<vec, 1x64xui8>

module attributes {pto.target_arch = "a5"} {
  func.func @a5(
      %vec: !vec, %vec_nz: !vec_nz, %mat: !mat, %acc: !acc, %scales: !scales, %exponents: !exponents,
      %packed: !packed, %small: !small) {
    %c0 = arith.constant 0 : index
    // expected-error @+1 {{must be from acc to vec}}
    pto.tmov ins(%vec : !vec) outs(%mat : !mat) {accToVecMode = #pto.acc_to_vec_mode<single_mode_vec0>}
    // expected-error @+1 {{single_mode_vec0 or single_mode_vec1}}
    pto.tmov ins(%acc : !acc, %scales : !scales) outs(%vec : !vec) {accToVecMode = #pto.acc_to_vec_mode<dual_mode_split_m>}
    // expected-error @+1 {{fp's size in bytes (64)}}
    pto.tmov ins(%exponents : !exponents, %small : !small) outs(%packed : !packed)
    // expected-error @+1 {{dst must be ND}}
    pto.textract ins(%acc, %c0, %c0 : !acc, index, index) outs(%vec_nz : !vec_nz)
    // expected-error @+1 {{src must be NZ}}
    pto.tinsert ins(%vec, %c0, %c0 : !vec, index, index) outs(%mat : !mat) {tinsertMode = #pto.tinsert_mode<split2>}
    return
  }
}
