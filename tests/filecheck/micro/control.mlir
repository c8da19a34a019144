// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!gm = !pto.ptr<f32, gm>

func.func @legal(%n: i64, %f16: f16, %gm: !gm) {
  // CHECK: pto.get_ctrl : i64
  %r0 = pto.get_ctrl : i64
  // CHECK: pto.get_vms4_sr : i16, i16, i16, i16
  %r1:4 = pto.get_vms4_sr : i16, i16, i16, i16
  // CHECK: pto.sbitset0 %n, %n : i64, i64 -> i64
  %r2 = pto.sbitset0 %n, %n : i64, i64 -> i64
  // CHECK: pto.sbitset1 %n, %n : i64, i64 -> i64
  %r3 = pto.sbitset1 %n, %n : i64, i64 -> i64
  // CHECK: pto.set_ctrl %n : i64
  pto.set_ctrl %n : i64
  // CHECK: pto.set_quant_pre %n : i64
  pto.set_quant_pre %n : i64
  // CHECK: pto.set_relu_alpha %n : i64
  pto.set_relu_alpha %n : i64
  // CHECK: pto.set_fix_clip_relu %n : i64
  pto.set_fix_clip_relu %n : i64
  // CHECK: pto.set_fpc %n : i64
  pto.set_fpc %n : i64
  // CHECK: pto.set_store_atomic_cfg %n : i64
  pto.set_store_atomic_cfg %n : i64
  // CHECK: pto.set_pad_val_outtol1 %n : i64
  pto.set_pad_val_outtol1 %n : i64
  // CHECK: pto.set_mte2_nz_para %n : i64
  pto.set_mte2_nz_para %n : i64
  // CHECK: pto.set_loop_size_outtol1 %n : i64
  pto.set_loop_size_outtol1 %n : i64
  // CHECK: pto.set_loop1_stride_outtol1 %n : i64
  pto.set_loop1_stride_outtol1 %n : i64
  // CHECK: pto.set_loop2_stride_outtol1 %n : i64
  pto.set_loop2_stride_outtol1 %n : i64
  // CHECK: pto.set_loop_size_outtoub %n, %n : i64, i64
  pto.set_loop_size_outtoub %n, %n : i64, i64
  // CHECK: pto.set_loop1_stride_outtoub %n, %n : i64, i64
  pto.set_loop1_stride_outtoub %n, %n : i64, i64
  // CHECK: pto.set_loop2_stride_outtoub %n, %n : i64, i64
  pto.set_loop2_stride_outtoub %n, %n : i64, i64
  // CHECK: pto.set_loop_size_ubtoout %n, %n : i64, i64
  pto.set_loop_size_ubtoout %n, %n : i64, i64
  // CHECK: pto.set_loop1_stride_ubtoout %n, %n : i64, i64
  pto.set_loop1_stride_ubtoout %n, %n : i64, i64
  // CHECK: pto.set_loop2_stride_ubtoout %n, %n : i64, i64
  pto.set_loop2_stride_ubtoout %n, %n : i64, i64
  // CHECK: pto.set_loop3_para %n, %n : i64, i64
  pto.set_loop3_para %n, %n : i64, i64
  // CHECK: pto.set_channel_para %n, %n : i64, i64
  pto.set_channel_para %n, %n : i64, i64
  // CHECK: pto.set_mov_pad_val %f16 : f16
  pto.set_mov_pad_val %f16 : f16
  // CHECK: pto.set_atomic_none
  pto.set_atomic_none
  // CHECK: pto.set_atomic_add
  pto.set_atomic_add
  // CHECK: pto.set_atomic_max
  pto.set_atomic_max
  // CHECK: pto.set_atomic_min
  pto.set_atomic_min
  // CHECK: pto.set_atomic_f32
  pto.set_atomic_f32
  // CHECK: pto.set_atomic_f16
  pto.set_atomic_f16
  // CHECK: pto.set_atomic_bf16
  pto.set_atomic_bf16
  // CHECK: pto.set_atomic_s32
  pto.set_atomic_s32
  // CHECK: pto.set_atomic_s16
  pto.set_atomic_s16
  // CHECK: pto.set_atomic_s8
  pto.set_atomic_s8
  // CHECK: pto.mem_bar "VST_VLD"
  pto.mem_bar "VST_VLD"
  // CHECK: pto.mem_bar "VV_ALL"
  pto.mem_bar #pto.membar<VV_ALL>
  // CHECK: pto.dsb "DDR"
  pto.dsb "DDR"
  // CHECK: pto.dcci %gm "SINGLE_CACHE_LINE" : !pto.ptr<f32, gm>
  pto.dcci %gm "SINGLE_CACHE_LINE" : !gm
  // CHECK: pto.dcci %gm "ENTIRE_DATA_CACHE", "CACHELINE_OUT" : !pto.ptr<f32, gm>
  pto.dcci %gm "ENTIRE_DATA_CACHE", "CACHELINE_OUT" : !gm
  return
}

// -----

func.func @refused(%n: i64) {
  // expected-error @+1 {{value must be i8, i16, i32, f16, bf16 or f32, but it is i64}}
  pto.set_mov_pad_val %n : i64
  return
}

// -----

func.func @refused() {
  // expected-error @+1 {{unknown case 'VST_VDL'; did you mean 'VST_VLD'?}}
  pto.mem_bar "VST_VDL"
  return
}

// -----

!l1 = !pto.ptr<f32, l1>

func.func @refused(%l1: !l1) {
  // expected-error @+1 {{ptr's memory must be gm or ub, but it is l1}}
  pto.dcci %l1 "SINGLE_CACHE_LINE" : !l1
  return
}
