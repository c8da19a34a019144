// pto-fuzz: {"property": "micro-kernels-agree", "options": {"kind": "vector", "blocks": 1, "cores": null, "buffers": [["f16", 1440, "any"], ["f16", 1440, "any"]], "seed": 11102}}
module attributes {pto.target_arch = "a5"} {
  func.func @kernel(%x: !pto.ptr<f16, gm>, %x_1: !pto.ptr<f16, gm>) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
    %0 = arith.constant 0 : i64
    %c2880_i64 = arith.constant 2880 : i64
    %c1_i64 = arith.constant 1 : i64
    %c256_i32 = arith.constant 256 : i32
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c784 = arith.constant 784 : index
    %c3 = arith.constant 3 : index
    %c256 = arith.constant 256 : index
    %1 = pto.castptr %0 : i64 -> !pto.ptr<f16, ub>
    pto.mte_gm_ub %x, %1, %0, %c2880_i64 nburst(%c1_i64, %c2880_i64, %c2880_i64) : !pto.ptr<f16, gm>, !pto.ptr<f16, ub>, i64, i64, i64, i64, i64
    %2 = arith.constant 2880 : i64
    %3 = pto.castptr %2 : i64 -> !pto.ptr<f16, ub>
    pto.mte_gm_ub %x_1, %3, %0, %c2880_i64 nburst(%c1_i64, %c2880_i64, %c2880_i64) : !pto.ptr<f16, gm>, !pto.ptr<f16, ub>, i64, i64, i64, i64, i64
    pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    pto.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    pto.vecscope {
      %4 = arith.constant 256 : i32
      %5 = arith.index_cast %4 : i32 to index
      %6 = pto.vmi.create_mask %5 : index -> !pto.vmi.mask<256xpred>
      %7 = arith.subi %4, %c256_i32 : i32
      scf.for %arg0 = %c0 to %c1 step %c1 {
        %8 = arith.muli %arg0, %c784 : index
        %9 = arith.constant 768 : i32
        %10 = scf.for %arg1 = %c0 to %c3 step %c1 iter_args(%arg2 = %9) -> (i32) {
          %11 = arith.index_cast %arg2 : i32 to index
          %12 = pto.vmi.create_mask %11 : index -> !pto.vmi.mask<256xpred>
          %13 = arith.subi %arg2, %c256_i32 : i32
          %14 = arith.muli %arg1, %c256 : index
          %15 = arith.addi %8, %14 : index
          %16 = arith.addi %15, %c0 : index
          %17 = pto.vmi.vload %1[%16] : !pto.ptr<f16, ub> -> !pto.vmi.vreg<256xf16>
          %18 = arith.addi %15, %c0 : index
          %19 = pto.vmi.vload %1[%18] : !pto.ptr<f16, ub> -> !pto.vmi.vreg<256xf16>
          %20 = pto.vmi.vprelu %19, %19, %6 : !pto.vmi.vreg<256xf16>, !pto.vmi.vreg<256xf16>, !pto.vmi.mask<256xpred> -> !pto.vmi.vreg<256xf16>
          %21 = pto.vmi.vadd %20, %20, %6 : !pto.vmi.vreg<256xf16>, !pto.vmi.vreg<256xf16>, !pto.vmi.mask<256xpred> -> !pto.vmi.vreg<256xf16>
          %22 = arith.addi %15, %c0 : index
          pto.vmi.vstore %21, %3[%22], %12 : !pto.vmi.vreg<256xf16>, !pto.ptr<f16, ub>, !pto.vmi.mask<256xpred>
          scf.yield %13 : i32
        }
      }
    }
    pto.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    pto.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    pto.mte_ub_gm %1, %x, %c2880_i64 nburst(%c1_i64, %c2880_i64, %c2880_i64) : !pto.ptr<f16, ub>, !pto.ptr<f16, gm>, i64, i64, i64, i64
    pto.mte_ub_gm %3, %x_1, %c2880_i64 nburst(%c1_i64, %c2880_i64, %c2880_i64) : !pto.ptr<f16, ub>, !pto.ptr<f16, gm>, i64, i64, i64, i64
    pto.barrier <PIPE_ALL>
    return
  }
}
