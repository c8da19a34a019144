// The softmax of each row of a matrix whose rows have up to 256 columns and begin 256 elements apart.
// Rows pass through the unified buffer 64 at a time.
!Gm = !pto.ptr<f32>
!Ub = !pto.ptr<f32, ub>
!Row = !pto.vmi.vreg<256xf32>
!One = !pto.vmi.vreg<1xf32>
!M = !pto.vmi.mask<256xpred>
module attributes {pto.target_arch = "a5"} {
  func.func @softmax(%x: !Gm, %out: !Gm, %rows: index, %cols: index)
      attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
    %c0 = arith.constant 0 : index
    %c256 = arith.constant 256 : index
    %chunk = arith.constant 16384 : index
    %k0 = arith.constant 0 : i64
    %k4 = arith.constant 4 : i64
    %pitch = arith.constant 1024 : i64
    %n = arith.muli %rows, %c256 : index
    %cols64 = arith.index_cast %cols : index to i64
    %bytes = arith.muli %cols64, %k4 : i64
    %x_ub = pto.castptr %k0 : i64 -> !Ub
    %out_ub = pto.addptr %x_ub, %chunk : !Ub -> !Ub
    scf.for %start = %c0 to %n step %chunk {
      %rest = arith.subi %n, %start : index
      %size = arith.minsi %rest, %chunk : index
      %height = arith.divsi %size, %c256 : index
      %bursts = arith.index_cast %height : index to i64
      %x_gm = pto.addptr %x, %start : !Gm -> !Gm
      %out_gm = pto.addptr %out, %start : !Gm -> !Gm
      pto.mte_gm_ub %x_gm, %x_ub, %k0, %bytes nburst(%bursts, %pitch, %pitch) : !Gm, !Ub, i64, i64, i64, i64, i64
      pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
      pto.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
      pto.vecscope {
        %mask = pto.vmi.create_mask %cols : index -> !M
        scf.for %at = %c0 to %size step %c256 {
          %row = pto.vmi.vload %x_ub[%at] : !Ub -> !Row
          %max = pto.vmi.vcmax %row, %mask : !Row, !M -> !One
          %maxes = pto.vmi.vbrc %max : !One -> !Row
          %exp = pto.vmi.vexpdif %row, %maxes, %mask : !Row, !Row, !M -> !Row
          %sum = pto.vmi.vcadd %exp, %mask {reassoc} : !Row, !M -> !One
          %sums = pto.vmi.vbrc %sum : !One -> !Row
          %soft = pto.vmi.vdiv %exp, %sums, %mask : !Row, !Row, !M -> !Row
          pto.vmi.vstore %soft, %out_ub[%at], %mask : !Row, !Ub, !M
        }
      }
      pto.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
      pto.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
      pto.mte_ub_gm %out_ub, %out_gm, %bytes nburst(%bursts, %pitch, %pitch) : !Ub, !Gm, i64, i64, i64, i64
      pto.barrier <PIPE_ALL>
    }
    return
  }
}
