// C = A @ B in micro-ops, for an f16 A of `rows` by 128 and a B of 128 by 64. `rows` is a multiple of 128.
// B is loaded once and stays in l0b. A passes through l1 and l0a, 128 rows at a time.
!A = !pto.ptr<f16>
!C = !pto.ptr<f32>
!L1 = !pto.ptr<f16, l1>
!L0A = !pto.ptr<f16, l0a>
!L0B = !pto.ptr<f16, l0b>
!L0C = !pto.ptr<f32, l0c>
module attributes {pto.target_arch = "a5"} {
  func.func @gemm(%a: !A, %b: !A, %c: !C, %rows: index) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
    %first = arith.constant 0 : index
    %step = arith.constant 128 : index
    %a_pitch = arith.constant 128 : index
    %c_pitch = arith.constant 64 : index
    %zero = arith.constant 0 : i64
    %one = arith.constant 1 : i64
    %m = arith.constant 128 : i64
    %k = arith.constant 128 : i64
    %n = arith.constant 64 : i64
    %a_row_bytes = arith.constant 256 : i64
    %b_row_bytes = arith.constant 128 : i64
    %after_a = arith.constant 32768 : i64
    %no = arith.constant false
    %a_l1 = pto.castptr %zero : i64 -> !L1
    %b_l1 = pto.castptr %after_a : i64 -> !L1
    %left = pto.castptr %zero : i64 -> !L0A
    %right = pto.castptr %zero : i64 -> !L0B
    %sums = pto.castptr %zero : i64 -> !L0C

    pto.mte_gm_l1_frac %b, %b_l1, nd2nz, shape(%k, %n), src_layout(%b_row_bytes),
      dst_group(%one, %one, %k, %zero), ctrl(%zero, %no)
      : !A, !L1, nd2nz, shape i64, i64, src_layout(i64), dst_group i64, i64, i64, i64, ctrl i64, i1
    pto.set_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID0>]
    pto.wait_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID0>]
    pto.mte_l1_l0b %b_l1, %right, %k, %n, %zero, %zero {transpose = true} : !L1, !L0B, i64, i64, i64, i64

    scf.for %row = %first to %rows step %step {
      %a_offset = arith.muli %row, %a_pitch : index
      %c_offset = arith.muli %row, %c_pitch : index
      %a_rows = pto.addptr %a, %a_offset : !A -> !A
      %c_rows = pto.addptr %c, %c_offset : !C -> !C
      pto.mte_gm_l1_frac %a_rows, %a_l1, nd2nz, shape(%m, %k), src_layout(%a_row_bytes),
        dst_group(%one, %one, %m, %zero), ctrl(%zero, %no)
        : !A, !L1, nd2nz, shape i64, i64, src_layout(i64), dst_group i64, i64, i64, i64, ctrl i64, i1
      pto.set_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID0>]
      pto.wait_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID0>]
      pto.mte_l1_l0a %a_l1, %left, %m, %k, %zero, %zero : !L1, !L0A, i64, i64, i64, i64
      pto.set_flag[<PIPE_MTE1>, <PIPE_M>, <EVENT_ID0>]
      pto.wait_flag[<PIPE_MTE1>, <PIPE_M>, <EVENT_ID0>]
      pto.mad %left, %right, %sums, %m, %n, %k : !L0A, !L0B, !L0C, i64, i64, i64
      pto.set_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID0>]
      pto.wait_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID0>]
      pto.mte_l0c_gm %sums, %c_rows, %m, %n, %m, %n, %zero, %zero, nz2nd : !L0C, !C, i64, i64, i64, i64, i64, i64
      pto.barrier <PIPE_ALL>
    }
    pto.barrier <PIPE_ALL>
    return
  }
}
