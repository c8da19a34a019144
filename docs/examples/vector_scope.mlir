// out = x / (1 + exp(-x)) * scale + y, on n elements, in chunks of 8192 and registers of 64.
!Gm = !pto.ptr<f32>
!Ub = !pto.ptr<f32, ub>
!V = !pto.vreg<64xf32>
!M = !pto.mask<b32>
module attributes {pto.target_arch = "a5"} {
  func.func @silu_add(%x: !Gm, %y: !Gm, %out: !Gm, %scale: f32, %n: index)
      attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
    %c0 = arith.constant 0 : index
    %c64 = arith.constant 64 : index
    %chunk = arith.constant 8192 : index
    %one = arith.constant 1.0 : f32
    %k0 = arith.constant 0 : i64
    %k1 = arith.constant 1 : i64
    %k4 = arith.constant 4 : i64
    %pitch = arith.constant 32768 : i64
    %x_ub = pto.castptr %k0 : i64 -> !Ub
    %y_ub = pto.addptr %x_ub, %chunk : !Ub -> !Ub
    %out_ub = pto.addptr %y_ub, %chunk : !Ub -> !Ub
    scf.for %start = %c0 to %n step %chunk {
      %rest = arith.subi %n, %start : index
      %size = arith.minsi %rest, %chunk : index
      %count = arith.index_cast %size : index to i32
      %size64 = arith.index_cast %size : index to i64
      %bytes = arith.muli %size64, %k4 : i64
      %x_gm = pto.addptr %x, %start : !Gm -> !Gm
      %y_gm = pto.addptr %y, %start : !Gm -> !Gm
      %out_gm = pto.addptr %out, %start : !Gm -> !Gm
      pto.mte_gm_ub %x_gm, %x_ub, %k0, %bytes nburst(%k1, %pitch, %pitch) : !Gm, !Ub, i64, i64, i64, i64, i64
      pto.mte_gm_ub %y_gm, %y_ub, %k0, %bytes nburst(%k1, %pitch, %pitch) : !Gm, !Ub, i64, i64, i64, i64, i64
      pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
      pto.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
      pto.vecscope {
        scf.for %at = %c0 to %size step %c64 iter_args(%left = %count) -> i32 {
          // The mask of the elements that are left, which is partial only in the last register.
          %mask, %next = pto.plt_b32 %left : i32 -> !M, i32
          %a = pto.vlds %x_ub[%at] : !Ub -> !V
          %b = pto.vlds %y_ub[%at] : !Ub -> !V
          %negated = pto.vneg %a, %mask : !V, !M -> !V
          %exp = pto.vexp %negated, %mask : !V, !M -> !V
          %divisor = pto.vadds %exp, %one, %mask : !V, f32, !M -> !V
          %silu = pto.vdiv %a, %divisor, %mask : !V, !V, !M -> !V
          %scaled = pto.vmuls %silu, %scale, %mask : !V, f32, !M -> !V
          %sum = pto.vadd %scaled, %b, %mask : !V, !V, !M -> !V
          pto.vsts %sum, %out_ub[%at], %mask : !V, !Ub, !M
          scf.yield %next : i32
        }
      }
      pto.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
      pto.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
      pto.mte_ub_gm %out_ub, %out_gm, %bytes nburst(%k1, %pitch, %pitch) : !Ub, !Gm, i64, i64, i64, i64
      pto.barrier <PIPE_ALL>
    }
    return
  }
}
