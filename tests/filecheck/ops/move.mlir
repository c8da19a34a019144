// RUN: pto-opt %s --checks ops --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --split-input-file --emit generic | pto-opt --checks ops --split-input-file | filecheck %s

!vec = !pto.tile_buf<vec, 16x16xf16>
!wide = !pto.tile_buf<vec, 16x32xf16>
!mat = !pto.tile_buf<mat, 16x16xf16, blayout=col_major, slayout=row_major>
!bytes = !pto.tile_buf<mat, 16x16xi8, blayout=col_major, slayout=row_major>
!left = !pto.tile_buf<left, 16x16xf16, slayout=row_major>
!right = !pto.tile_buf<right, 16x16xf16, slayout=col_major>
!acc = !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>
!scales = !pto.tile_buf<scaling, 1x16xi64>

module attributes {pto.target_arch = "a3"} {
  func.func @a3(
      %row: index, %scale: i64, %vec: !vec, %wide: !wide, %mat: !mat, %bytes: !bytes, %left: !left,
      %right: !right, %acc: !acc, %scales: !scales) {
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    // CHECK: pto.tmov ins(%mat : {{.*}}) outs(%left : {{.*}})
    pto.tmov ins(%mat : !mat) outs(%left : !left)
    // CHECK: pto.tmov ins(%acc : {{.*}}, %scales : {{.*}}) outs(%bytes : {{.*}})
    pto.tmov ins(%acc : !acc, %scales : !scales) outs(%bytes : !bytes)
    // CHECK: pto.textract ins(%mat, %c0, %c0 : {{.*}}, index, index) outs(%right : {{.*}})
    pto.textract ins(%mat, %c0, %c0 : !mat, index, index) outs(%right : !right)
    // CHECK: pto.textract ins(%wide, %row, %c8 : {{.*}}, index, index) outs(%vec : {{.*}})
    pto.textract ins(%wide, %row, %c8 : !wide, index, index) outs(%vec : !vec)
    // CHECK: pto.textract ins(%acc, %c0, %c0, %scale : {{.*}}, index, index, i64) outs(%bytes : {{.*}})
    pto.textract ins(%acc, %c0, %c0, %scale : !acc, index, index, i64) outs(%bytes : !bytes)
    // CHECK: pto.textract ins(%acc, %c0, %c0 : {{.*}}, index, index fp %scales : {{.*}}) outs(%bytes : {{.*}})
    pto.textract ins(%acc, %c0, %c0 : !acc, index, index fp %scales : !scales) outs(%bytes : !bytes)
    // CHECK: pto.tinsert ins(%vec, %c0, %c8 : {{.*}}, index, index) outs(%wide : {{.*}})
    pto.tinsert ins(%vec, %c0, %c8 : !vec, index, index) outs(%wide : !wide)
    // CHECK: pto.tinsert ins(%acc, %c0, %c0 : {{.*}}, index, index pre_quant %scale : i64) outs(%bytes : {{.*}})
    pto.tinsert ins(%acc, %c0, %c0 : !acc, index, index pre_quant %scale : i64) outs(%bytes : !bytes)
    return
  }
}

// -----

!vec = !pto.tile_buf<vec, 16x16xf16>
!vec_nz = !pto.tile_buf<vec, 16x16xf16, blayout=col_major, slayout=row_major>
!mat = !pto.tile_buf<mat, 16x16xf16, blayout=col_major, slayout=row_major>
!acc = !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>
!exponents = !pto.tile_buf<vec, 16x2xui8>
!packed = !pto.tile_buf<vec, 16x2xui8, slayout=row_major>
!tmp = !pto.tile_buf<vec, 1x96xui8>

module attributes {pto.target_arch = "a5"} {
  func.func @a5(
      %vec: !vec, %vec_nz: !vec_nz, %mat: !mat, %acc: !acc, %exponents: !exponents, %packed: !packed,
      %tmp: !tmp) {
    %c0 = arith.constant 0 : index
    // CHECK: pto.tmov ins(%vec : {{.*}}) outs(%mat : {{.*}})
    pto.tmov ins(%vec : !vec) outs(%mat : !mat)
    // CHECK: pto.tmov ins(%acc : {{.*}}) outs(%vec : {{.*}}) {accToVecMode = #pto.acc_to_vec_mode<dual_mode_split_m>}
    pto.tmov ins(%acc : !acc) outs(%vec : !vec) {accToVecMode = #pto.acc_to_vec_mode<dual_mode_split_m>}
    // CHECK: pto.tmov ins(%exponents : {{.*}}, %tmp : {{.*}}) outs(%packed : {{.*}})
    pto.tmov ins(%exponents : !exponents, %tmp : !tmp) outs(%packed : !packed)
    // CHECK: pto.textract ins(%acc, %c0, %c0 : {{.*}}, index, index) outs(%vec : {{.*}})
    pto.textract ins(%acc, %c0, %c0 : !acc, index, index) outs(%vec : !vec)
    // CHECK: pto.tinsert ins(%vec_nz, %c0, %c0 : {{.*}}, index, index) outs(%mat : {{.*}}) {tinsertMode = #pto.tinsert_mode<split2>}
    pto.tinsert ins(%vec_nz, %c0, %c0 : !vec_nz, index, index) outs(%mat : !mat) {tinsertMode = #pto.tinsert_mode<split2>}
    return
  }
}
