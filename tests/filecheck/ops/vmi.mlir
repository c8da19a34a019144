// RUN: pto-opt %s --checks ops --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --split-input-file --emit generic | pto-opt --checks ops --split-input-file | filecheck %s

!f = !pto.vmi.vreg<128xf32>
!h = !pto.vmi.vreg<128xf16>
!bf = !pto.vmi.vreg<128xbf16>
!i = !pto.vmi.vreg<128xi32>
!s = !pto.vmi.vreg<128xsi32>

func.func @arithmetic(%f: !f, %bf: !bf, %h: !h, %i: !i, %s: !s) {
  // CHECK: pto.vmi.addf %f, %f : {{.*}} -> {{.*}}
  pto.vmi.addf %f, %f : !f, !f -> !f
  // CHECK: pto.vmi.subf %f, %f : {{.*}} -> {{.*}}
  pto.vmi.subf %f, %f : !f, !f -> !f
  // CHECK: pto.vmi.mulf %f, %f : {{.*}} -> {{.*}}
  pto.vmi.mulf %f, %f : !f, !f -> !f
  // CHECK: pto.vmi.divf %f, %f : {{.*}} -> {{.*}}
  pto.vmi.divf %f, %f : !f, !f -> !f
  // CHECK: pto.vmi.minf %f, %f : {{.*}} -> {{.*}}
  pto.vmi.minf %f, %f : !f, !f -> !f
  // CHECK: pto.vmi.maxf %f, %f : {{.*}} -> {{.*}}
  pto.vmi.maxf %f, %f : !f, !f -> !f
  // CHECK: pto.vmi.fma %bf, %bf, %bf : {{.*}} -> {{.*}}
  pto.vmi.fma %bf, %bf, %bf : !bf, !bf, !bf -> !bf
  // CHECK: pto.vmi.negf %h : {{.*}} -> {{.*}}
  pto.vmi.negf %h : !h -> !h
  // CHECK: pto.vmi.absf %h : {{.*}} -> {{.*}}
  pto.vmi.absf %h : !h -> !h
  // CHECK: pto.vmi.sqrt %h : {{.*}} -> {{.*}}
  pto.vmi.sqrt %h : !h -> !h
  // CHECK: pto.vmi.exp %h : {{.*}} -> {{.*}}
  pto.vmi.exp %h : !h -> !h
  // CHECK: pto.vmi.ln %h : {{.*}} -> {{.*}}
  pto.vmi.ln %h : !h -> !h
  // CHECK: pto.vmi.relu %h : {{.*}} -> {{.*}}
  pto.vmi.relu %h : !h -> !h
  // CHECK: pto.vmi.addi %i, %i : {{.*}} -> {{.*}}
  pto.vmi.addi %i, %i : !i, !i -> !i
  // CHECK: pto.vmi.subi %i, %i : {{.*}} -> {{.*}}
  pto.vmi.subi %i, %i : !i, !i -> !i
  // CHECK: pto.vmi.muli %i, %i : {{.*}} -> {{.*}}
  pto.vmi.muli %i, %i : !i, !i -> !i
  // CHECK: pto.vmi.mini %i, %i : {{.*}} -> {{.*}}
  pto.vmi.mini %i, %i : !i, !i -> !i
  // CHECK: pto.vmi.maxi %i, %i : {{.*}} -> {{.*}}
  pto.vmi.maxi %i, %i : !i, !i -> !i
  // CHECK: pto.vmi.andi %i, %i : {{.*}} -> {{.*}}
  pto.vmi.andi %i, %i : !i, !i -> !i
  // CHECK: pto.vmi.ori %i, %i : {{.*}} -> {{.*}}
  pto.vmi.ori %i, %i : !i, !i -> !i
  // CHECK: pto.vmi.xori %i, %i : {{.*}} -> {{.*}}
  pto.vmi.xori %i, %i : !i, !i -> !i
  // CHECK: pto.vmi.shli %i, %i : {{.*}} -> {{.*}}
  pto.vmi.shli %i, %i : !i, !i -> !i
  // CHECK: pto.vmi.shrui %i, %i : {{.*}} -> {{.*}}
  pto.vmi.shrui %i, %i : !i, !i -> !i
  // CHECK: pto.vmi.shrsi %s, %s : {{.*}} -> {{.*}}
  pto.vmi.shrsi %s, %s : !s, !s -> !s
  // CHECK: pto.vmi.negi %s : {{.*}} -> {{.*}}
  pto.vmi.negi %s : !s -> !s
  // CHECK: pto.vmi.absi %s : {{.*}} -> {{.*}}
  pto.vmi.absi %s : !s -> !s
  // CHECK: pto.vmi.not %s : {{.*}} -> {{.*}}
  pto.vmi.not %s : !s -> !s
  return
}

// -----

!f = !pto.vmi.vreg<128xf32>
!h = !pto.vmi.vreg<128xf16>
!bf = !pto.vmi.vreg<128xbf16>
!i = !pto.vmi.vreg<128xi32>
!s = !pto.vmi.vreg<128xsi32>
!m = !pto.vmi.mask<128xpred>
!m16 = !pto.vmi.mask<128xb16>
!m32 = !pto.vmi.mask<128xb32>
!flat = !pto.vmi.vreg<128xf32, #pto.vmi.layout<contiguous>>
!flat_m = !pto.vmi.mask<128xb32, #pto.vmi.layout<contiguous>>

func.func @masked(%bf: !bf, %flat: !flat, %flat_m: !flat_m, %i: !i, %m32: !m32, %m: !m, %s: !s, %f: !f, %x: f32,
    %step: i16, %h: !h, %m16: !m16) {
  // CHECK: pto.vmi.vadd %bf, %bf : {{.*}} -> {{.*}}
  pto.vmi.vadd %bf, %bf : !bf, !bf -> !bf
  // CHECK: pto.vmi.vsub %bf, %bf : {{.*}} -> {{.*}}
  pto.vmi.vsub %bf, %bf : !bf, !bf -> !bf
  // CHECK: pto.vmi.vmul %bf, %bf : {{.*}} -> {{.*}}
  pto.vmi.vmul %bf, %bf : !bf, !bf -> !bf
  // CHECK: pto.vmi.vdiv %flat, %flat, %flat_m {pmode = "merge"} : {{.*}} -> {{.*}}
  pto.vmi.vdiv %flat, %flat, %flat_m {pmode = "merge"} : !flat, !flat, !flat_m -> !flat
  // CHECK: pto.vmi.vmin %flat, %flat, %flat_m {pmode = "merge"} : {{.*}} -> {{.*}}
  pto.vmi.vmin %flat, %flat, %flat_m {pmode = "merge"} : !flat, !flat, !flat_m -> !flat
  // CHECK: pto.vmi.vmax %flat, %flat, %flat_m {pmode = "merge"} : {{.*}} -> {{.*}}
  pto.vmi.vmax %flat, %flat, %flat_m {pmode = "merge"} : !flat, !flat, !flat_m -> !flat
  // CHECK: pto.vmi.vshl %i, %i, %m32 : {{.*}} -> {{.*}}
  pto.vmi.vshl %i, %i, %m32 : !i, !i, !m32 -> !i
  // CHECK: pto.vmi.vshr %i, %i, %m32 : {{.*}} -> {{.*}}
  pto.vmi.vshr %i, %i, %m32 : !i, !i, !m32 -> !i
  // CHECK: pto.vmi.vand %i, %i, %m32 : {{.*}} -> {{.*}}
  pto.vmi.vand %i, %i, %m32 : !i, !i, !m32 -> !i
  // CHECK: pto.vmi.vor %i, %i, %m32 : {{.*}} -> {{.*}}
  pto.vmi.vor %i, %i, %m32 : !i, !i, !m32 -> !i
  // CHECK: pto.vmi.vxor %m, %m : {{.*}} -> {{.*}}
  pto.vmi.vxor %m, %m : !m, !m -> !m
  // CHECK: pto.vmi.vnot %m : {{.*}} -> {{.*}}
  pto.vmi.vnot %m : !m -> !m
  // CHECK: pto.vmi.vnot %i, %m : {{.*}} -> {{.*}}
  pto.vmi.vnot %i, %m : !i, !m -> !i
  // CHECK: pto.vmi.vneg %s : {{.*}} -> {{.*}}
  pto.vmi.vneg %s : !s -> !s
  // CHECK: pto.vmi.vabs %s : {{.*}} -> {{.*}}
  pto.vmi.vabs %s : !s -> !s
  // CHECK: pto.vmi.vrelu %s : {{.*}} -> {{.*}}
  pto.vmi.vrelu %s : !s -> !s
  // CHECK: pto.vmi.vsqrt %f, %m : {{.*}} -> {{.*}}
  pto.vmi.vsqrt %f, %m : !f, !m -> !f
  // CHECK: pto.vmi.vexp %f, %m : {{.*}} -> {{.*}}
  pto.vmi.vexp %f, %m : !f, !m -> !f
  // CHECK: pto.vmi.vln %f, %m : {{.*}} -> {{.*}}
  pto.vmi.vln %f, %m : !f, !m -> !f
  // CHECK: pto.vmi.vadds %f, %x, %m : {{.*}}, f32, {{.*}} -> {{.*}}
  pto.vmi.vadds %f, %x, %m : !f, f32, !m -> !f
  // CHECK: pto.vmi.vmuls %f, %x, %m : {{.*}}, f32, {{.*}} -> {{.*}}
  pto.vmi.vmuls %f, %x, %m : !f, f32, !m -> !f
  // CHECK: pto.vmi.vmins %f, %x, %m : {{.*}}, f32, {{.*}} -> {{.*}}
  pto.vmi.vmins %f, %x, %m : !f, f32, !m -> !f
  // CHECK: pto.vmi.vmaxs %f, %x, %m : {{.*}}, f32, {{.*}} -> {{.*}}
  pto.vmi.vmaxs %f, %x, %m : !f, f32, !m -> !f
  // CHECK: pto.vmi.vshls %i, %step, %m : {{.*}}, i16, {{.*}} -> {{.*}}
  pto.vmi.vshls %i, %step, %m : !i, i16, !m -> !i
  // CHECK: pto.vmi.vshrs %i, %step, %m : {{.*}}, i16, {{.*}} -> {{.*}}
  pto.vmi.vshrs %i, %step, %m : !i, i16, !m -> !i
  // CHECK: pto.vmi.vmula %f, %f, %f : {{.*}} -> {{.*}}
  pto.vmi.vmula %f, %f, %f : !f, !f, !f -> !f
  // CHECK: "pto.vmi.vaxpy"(%f, %f, %x, %m) : ({{.*}}, f32, {{.*}}) -> {{.*}}
  "pto.vmi.vaxpy"(%f, %f, %x, %m) : (!f, !f, f32, !m) -> !f
  // CHECK: "pto.vmi.vlrelu"(%f, %x, %m) : ({{.*}}, f32, {{.*}}) -> {{.*}}
  "pto.vmi.vlrelu"(%f, %x, %m) : (!f, f32, !m) -> !f
  // CHECK: pto.vmi.vprelu %f, %f, %m : {{.*}} -> {{.*}}
  pto.vmi.vprelu %f, %f, %m : !f, !f, !m -> !f
  // CHECK: pto.vmi.vexpdif %h, %h, %m16 : {{.*}} -> {{.*}}
  pto.vmi.vexpdif %h, %h, %m16 : !h, !h, !m16 -> !f
  // CHECK: pto.vmi.vmull %i, %i, %m : {{.*}} -> {{.*}}
  pto.vmi.vmull %i, %i, %m : !i, !i, !m -> !i, !i
  // CHECK: pto.vmi.vaddc %i, %i, %m : {{.*}} -> {{.*}}
  pto.vmi.vaddc %i, %i, %m : !i, !i, !m -> !i, !m
  // CHECK: pto.vmi.vaddcs %i, %i, %m, %m : {{.*}}, {{.*}} -> {{.*}}
  pto.vmi.vaddcs %i, %i, %m, %m : !i, !i, !m, !m -> !i, !m
  return
}

// -----

!f = !pto.vmi.vreg<128xf32>
!i = !pto.vmi.vreg<128xi32>
!m = !pto.vmi.mask<128xpred>
!m32 = !pto.vmi.mask<128xb32>
!flat_m = !pto.vmi.mask<128xb32, #pto.vmi.layout<contiguous>>

func.func @masks(%n: index, %k: i32, %m: !m, %f: !f, %i: !i) {
  // CHECK: pto.vmi.create_mask %n : index -> {{.*}}
  pto.vmi.create_mask %n : index -> !m
  // CHECK: pto.vmi.create_group_mask %n {group_size = 16 : i64, num_groups = 8 : i64} : index -> {{.*}}
  pto.vmi.create_group_mask %n {group_size = 16 : i64, num_groups = 8 : i64} : index -> !m
  // CHECK: pto.vmi.pset "PAT_ALL" : {{.*}}
  pto.vmi.pset "PAT_ALL" : !m
  // CHECK: pto.vmi.pge "PAT_VL16" {group = 2 : i64} : {{.*}}
  pto.vmi.pge "PAT_VL16" {group = 2 : i64} : !flat_m
  // CHECK: pto.vmi.plt %k : i32 -> {{.*}}, i32
  pto.vmi.plt %k : i32 -> !m, i32
  // CHECK: pto.vmi.mask_and %m, %m : {{.*}} -> {{.*}}
  pto.vmi.mask_and %m, %m : !m, !m -> !m
  // CHECK: pto.vmi.mask_or %m, %m : {{.*}} -> {{.*}}
  pto.vmi.mask_or %m, %m : !m, !m -> !m
  // CHECK: pto.vmi.mask_xor %m, %m : {{.*}} -> {{.*}}
  pto.vmi.mask_xor %m, %m : !m, !m -> !m
  // CHECK: pto.vmi.mask_not %m : {{.*}} -> {{.*}}
  pto.vmi.mask_not %m : !m -> !m
  // CHECK: pto.vmi.cmpf "olt", %f, %f : {{.*}} -> {{.*}}
  pto.vmi.cmpf "olt", %f, %f : !f, !f -> !m
  // CHECK: pto.vmi.cmpi "slt", %i, %i : {{.*}} -> {{.*}}
  pto.vmi.cmpi "slt", %i, %i : !i, !i -> !m32
  // CHECK: pto.vmi.vcmp %f, %f, %m {cmp = "oge", pmode = "zeroing"} : {{.*}} -> {{.*}}
  pto.vmi.vcmp %f, %f, %m {cmp = "oge", pmode = "zeroing"} : !f, !f, !m -> !m
  // CHECK: pto.vmi.vcmps %i, %k, %m {cmp = "ne"} : {{.*}}, i32, {{.*}} -> {{.*}}
  pto.vmi.vcmps %i, %k, %m {cmp = "ne"} : !i, i32, !m -> !m
  // CHECK: pto.vmi.select %m, %f, %f : {{.*}} -> {{.*}}
  pto.vmi.select %m, %f, %f : !m, !f, !f -> !f
  // CHECK: pto.vmi.vsel %m, %f, %f : {{.*}} -> {{.*}}
  pto.vmi.vsel %m, %f, %f : !m, !f, !f -> !f
  // CHECK: pto.vmi.active_prefix_index %m : {{.*}} -> {{.*}}
  pto.vmi.active_prefix_index %m : !m -> !i
  return
}

// -----

!f = !pto.vmi.vreg<128xf32>
!i = !pto.vmi.vreg<128xi32>
!s = !pto.vmi.vreg<128xsi32>
!f1 = !pto.vmi.vreg<1xf32>
!f8g = !pto.vmi.vreg<8xf32>
!m4 = !pto.vmi.mask<4xpred>
!flat = !pto.vmi.vreg<128xf32, #pto.vmi.layout<contiguous>>
!slots = !pto.vmi.vreg<8xf32, #pto.vmi.layout<num_groups = 8, slots = 8>>

func.func @generate(%x: f32, %f1: !f1, %slots: !slots, %f8g: !f8g, %k: i32) {
  // CHECK: "pto.vmi.constant"() <{value = dense<1.000000e+00> : tensor<128xf32>}> : () -> {{.*}}
  "pto.vmi.constant"() <{value = dense<1.000000e+00> : tensor<128xf32>}> : () -> !f
  // CHECK: "pto.vmi.constant_mask"() <{value = dense<[true, false, false, true]> : tensor<4xi1>}> : () -> {{.*}}
  "pto.vmi.constant_mask"() <{value = dense<[true, false, false, true]> : tensor<4xi1>}> : () -> !m4
  // CHECK: pto.vmi.broadcast %x : f32 -> {{.*}}
  pto.vmi.broadcast %x : f32 -> !f
  // CHECK: pto.vmi.vbrc %f1 : {{.*}} -> {{.*}}
  pto.vmi.vbrc %f1 : !f1 -> !f
  // CHECK: pto.vmi.vbrc %slots {group = 8 : i64} : {{.*}} -> {{.*}}
  pto.vmi.vbrc %slots {group = 8 : i64} : !slots -> !flat
  // CHECK: pto.vmi.group_broadcast %f8g {num_groups = 8 : i64} : {{.*}} -> {{.*}}
  pto.vmi.group_broadcast %f8g {num_groups = 8 : i64} : !f8g -> !f
  // CHECK: pto.vmi.iota %k {order = "DESC"} : i32 -> {{.*}}
  pto.vmi.iota %k {order = "DESC"} : i32 -> !s
  // CHECK: pto.vmi.group_iota %x {group = 4 : i64} : f32 -> {{.*}}
  pto.vmi.group_iota %x {group = 4 : i64} : f32 -> !flat
  // CHECK: pto.vmi.vci %k {group = 2 : i64} : i32 -> {{.*}}
  pto.vmi.vci %k {group = 2 : i64} : i32 -> !i
  return
}

// -----

!f = !pto.vmi.vreg<128xf32>
!i = !pto.vmi.vreg<128xi32>
!u8 = !pto.vmi.vreg<128xui8>
!u16 = !pto.vmi.vreg<128xui16>
!f1 = !pto.vmi.vreg<1xf32>
!i1v = !pto.vmi.vreg<1xi32>
!f8g = !pto.vmi.vreg<8xf32>
!i8g = !pto.vmi.vreg<8xi32>
!m = !pto.vmi.mask<128xpred>
!dealt = !pto.vmi.vreg<128xf32, #pto.vmi.layout<deinterleaved = 2>>
!slots = !pto.vmi.vreg<8xf32, #pto.vmi.layout<num_groups = 8, slots = 8>>
!dealt_m = !pto.vmi.mask<128xb32, #pto.vmi.layout<deinterleaved = 2>>

func.func @reduction(%f: !f, %m: !m, %i: !i, %dealt: !dealt, %dealt_m: !dealt_m, %u16: !u16, %u8: !u8) {
  // CHECK: pto.vmi.reduce_addf %f, %m {reassoc} : {{.*}} -> {{.*}}
  pto.vmi.reduce_addf %f, %m {reassoc} : !f, !m -> !f1
  // CHECK: pto.vmi.reduce_minf %f, %m : {{.*}} -> {{.*}}
  pto.vmi.reduce_minf %f, %m : !f, !m -> !f1
  // CHECK: pto.vmi.reduce_maxf %f, %m : {{.*}} -> {{.*}}
  pto.vmi.reduce_maxf %f, %m : !f, !m -> !f1
  // CHECK: pto.vmi.vcmin %f, %m : {{.*}} -> {{.*}}
  pto.vmi.vcmin %f, %m : !f, !m -> !f1
  // CHECK: pto.vmi.reduce_addi %i, %m : {{.*}} -> {{.*}}
  pto.vmi.reduce_addi %i, %m : !i, !m -> !i1v
  // CHECK: pto.vmi.reduce_mini %i, %m : {{.*}} -> {{.*}}
  pto.vmi.reduce_mini %i, %m : !i, !m -> !i1v
  // CHECK: pto.vmi.reduce_maxi %i, %m : {{.*}} -> {{.*}}
  pto.vmi.reduce_maxi %i, %m : !i, !m -> !i1v
  // CHECK: pto.vmi.vcadd %i, %m : {{.*}} -> {{.*}}
  pto.vmi.vcadd %i, %m : !i, !m -> !i1v
  // CHECK: pto.vmi.group_reduce_addf %dealt, %dealt_m {num_groups = 8 : i64, reassoc} : {{.*}} -> {{.*}}
  pto.vmi.group_reduce_addf %dealt, %dealt_m {num_groups = 8 : i64, reassoc} : !dealt, !dealt_m -> !slots
  // CHECK: pto.vmi.group_reduce_minf %f, %m {num_groups = 8 : i64} : {{.*}} -> {{.*}}
  pto.vmi.group_reduce_minf %f, %m {num_groups = 8 : i64} : !f, !m -> !f8g
  // CHECK: pto.vmi.group_reduce_maxf %f, %m {num_groups = 8 : i64} : {{.*}} -> {{.*}}
  pto.vmi.group_reduce_maxf %f, %m {num_groups = 8 : i64} : !f, !m -> !f8g
  // CHECK: pto.vmi.group_reduce_addi %i, %m {num_groups = 8 : i64} : {{.*}} -> {{.*}}
  pto.vmi.group_reduce_addi %i, %m {num_groups = 8 : i64} : !i, !m -> !i8g
  // CHECK: pto.vmi.group_reduce_mini %i, %m {num_groups = 8 : i64} : {{.*}} -> {{.*}}
  pto.vmi.group_reduce_mini %i, %m {num_groups = 8 : i64} : !i, !m -> !i8g
  // CHECK: pto.vmi.group_reduce_maxi %i, %m {num_groups = 8 : i64} : {{.*}} -> {{.*}}
  pto.vmi.group_reduce_maxi %i, %m {num_groups = 8 : i64} : !i, !m -> !i8g
  // CHECK: pto.vmi.vcmax %f, %m {group = 8 : i64} : {{.*}} -> {{.*}}
  pto.vmi.vcmax %f, %m {group = 8 : i64} : !f, !m -> !f8g
  // CHECK: pto.vmi.vdhist %u16, %u8, %m : {{.*}} -> {{.*}}
  pto.vmi.vdhist %u16, %u8, %m : !u16, !u8, !m -> !u16
  // CHECK: pto.vmi.vchist %u16, %u8, %m : {{.*}} -> {{.*}}
  pto.vmi.vchist %u16, %u8, %m : !u16, !u8, !m -> !u16
  return
}

// -----

!f = !pto.vmi.vreg<128xf32>
!h = !pto.vmi.vreg<128xf16>
!bf = !pto.vmi.vreg<128xbf16>
!i = !pto.vmi.vreg<128xi32>
!s = !pto.vmi.vreg<128xsi32>
!s16 = !pto.vmi.vreg<128xsi16>
!s8 = !pto.vmi.vreg<128xsi8>
!u8 = !pto.vmi.vreg<128xui8>
!pairs = !pto.vmi.vreg<128x!pto.bf16x2>
!fp4 = !pto.vmi.vreg<128x!pto.f4E2M1x2>
!long = !pto.vmi.vreg<256xf16>

func.func @conversion(%h: !h, %fp4: !fp4, %bf: !bf, %pairs: !pairs, %s: !s, %s16: !s16, %u8: !u8, %i: !i, %f: !f, %s8: !s8) {
  // CHECK: pto.vmi.extf %h : {{.*}} -> {{.*}}
  pto.vmi.extf %h : !h -> !f
  // CHECK: pto.vmi.extf %fp4 : {{.*}} -> {{.*}}
  pto.vmi.extf %fp4 : !fp4 -> !pairs
  // CHECK: pto.vmi.truncf %bf {rounding = "Z", saturate = "SAT"} : {{.*}} -> {{.*}}
  pto.vmi.truncf %bf {rounding = "Z", saturate = "SAT"} : !bf -> !h
  // CHECK: pto.vmi.truncf %pairs {rounding = "F"} : {{.*}} -> {{.*}}
  pto.vmi.truncf %pairs {rounding = "F"} : !pairs -> !fp4
  // CHECK: pto.vmi.fptosi %h : {{.*}} -> {{.*}}
  pto.vmi.fptosi %h : !h -> !s
  // CHECK: pto.vmi.fptoui %h {saturate = "SAT"} : {{.*}} -> {{.*}}
  pto.vmi.fptoui %h {saturate = "SAT"} : !h -> !u8
  // CHECK: pto.vmi.sitofp %s : {{.*}} -> {{.*}}
  pto.vmi.sitofp %s : !s -> !f
  // CHECK: pto.vmi.extsi %s16 : {{.*}} -> {{.*}}
  pto.vmi.extsi %s16 : !s16 -> !s
  // CHECK: pto.vmi.extui %u8 : {{.*}} -> {{.*}}
  pto.vmi.extui %u8 : !u8 -> !i
  // CHECK: pto.vmi.trunci %i {saturate = "NOSAT"} : {{.*}} -> {{.*}}
  pto.vmi.trunci %i {saturate = "NOSAT"} : !i -> !u8
  // CHECK: pto.vmi.vcvt %f {rounding = "C", saturate = "SAT"} : {{.*}} -> {{.*}}
  pto.vmi.vcvt %f {rounding = "C", saturate = "SAT"} : !f -> !s16
  // CHECK: pto.vmi.vcvt %s8 : {{.*}} -> {{.*}}
  pto.vmi.vcvt %s8 : !s8 -> !h
  // CHECK: pto.vmi.vcvt %s {saturate = "NOSAT"} : {{.*}} -> {{.*}}
  pto.vmi.vcvt %s {saturate = "NOSAT"} : !s -> !s8
  // CHECK: pto.vmi.vcvt %fp4 : {{.*}} -> {{.*}}
  pto.vmi.vcvt %fp4 : !fp4 -> !pairs
  // CHECK: pto.vmi.vcvt %pairs : {{.*}} -> {{.*}}
  pto.vmi.vcvt %pairs : !pairs -> !fp4
  // CHECK: pto.vmi.bitcast %f : {{.*}} -> {{.*}}
  pto.vmi.bitcast %f : !f -> !long
  // CHECK: pto.vmi.vinterpret_cast %f : {{.*}} -> {{.*}}
  pto.vmi.vinterpret_cast %f : !f -> !i
  return
}

// -----

!f = !pto.vmi.vreg<128xf32>
!i = !pto.vmi.vreg<128xi32>
!half = !pto.vmi.vreg<64xf32>
!four = !pto.vmi.vreg<4xf32>
!m = !pto.vmi.mask<128xpred>
!m16 = !pto.vmi.mask<128xb16>
!m32 = !pto.vmi.mask<128xb32>
!flat = !pto.vmi.vreg<128xf32, #pto.vmi.layout<contiguous>>
!dealt = !pto.vmi.vreg<128xf32, #pto.vmi.layout<deinterleaved = 2>>
!blocks = !pto.vmi.vreg<128xf32, #pto.vmi.layout<block_deinterleaved = 2>>
!spaced = !pto.vmi.vreg<128xf16, #pto.vmi.layout<contiguous, lane_stride = 2>>
!half_flat = !pto.vmi.vreg<64xf32, #pto.vmi.layout<contiguous>>
!slots = !pto.vmi.vreg<8xf32, #pto.vmi.layout<num_groups = 8, slots = 8>>
!flat_m = !pto.vmi.mask<128xb32, #pto.vmi.layout<contiguous>>
!dealt_m = !pto.vmi.mask<128xb32, #pto.vmi.layout<deinterleaved = 2>>
!spaced_m = !pto.vmi.mask<128xb16, #pto.vmi.layout<contiguous, lane_stride = 2>>
!reg = !pto.vreg<64xf32>
!hreg = !pto.vreg<128xf16>
!preg = !pto.mask<b32>

func.func @rearrange(%f: !f, %half: !half, %i: !i, %m: !m, %flat: !flat, %flat_m: !flat_m, %dealt: !dealt, %m16: !m16,
    %blocks: !blocks, %spaced_m: !spaced_m, %hreg: !hreg, %reg: !reg) {
  // CHECK: pto.vmi.shuffle %f{{\[\[}}3, 0, 127, 3]] : {{.*}} -> {{.*}}
  pto.vmi.shuffle %f[[3, 0, 127, 3]] : !f -> !four
  // CHECK: pto.vmi.vselr %half, %i : {{.*}} -> {{.*}}
  pto.vmi.vselr %half, %i : !half, !i -> !f
  // CHECK: pto.vmi.compress %f, %m : {{.*}} -> {{.*}}
  pto.vmi.compress %f, %m : !f, !m -> !f
  // CHECK: pto.vmi.vintlv %flat, %flat, %flat_m : {{.*}} -> {{.*}}
  pto.vmi.vintlv %flat, %flat, %flat_m : !flat, !flat, !flat_m -> !dealt, !dealt
  // CHECK: pto.vmi.vdintlv %flat, %flat, %flat_m : {{.*}} -> {{.*}}
  pto.vmi.vdintlv %flat, %flat, %flat_m : !flat, !flat, !flat_m -> !dealt, !dealt
  // CHECK: "pto.vmi.channel_split"(%dealt) : ({{.*}}) -> ({{.*}})
  "pto.vmi.channel_split"(%dealt) : (!dealt) -> (!half_flat, !half_flat)
  // CHECK: "pto.vmi.channel_merge"(%half, %half) : ({{.*}}) -> {{.*}}
  "pto.vmi.channel_merge"(%half, %half) : (!half, !half) -> !f
  // CHECK: pto.vmi.ensure_layout %flat : {{.*}} -> {{.*}}
  pto.vmi.ensure_layout %flat : !flat -> !blocks
  // CHECK: pto.vmi.ensure_mask_layout %flat_m : {{.*}} -> {{.*}}
  pto.vmi.ensure_mask_layout %flat_m : !flat_m -> !dealt_m
  // CHECK: pto.vmi.ensure_mask_granularity %m16 : {{.*}} -> {{.*}}
  pto.vmi.ensure_mask_granularity %m16 : !m16 -> !m32
  // CHECK: "pto.vmi.unpack"(%blocks) : ({{.*}}) -> ({{.*}})
  "pto.vmi.unpack"(%blocks) : (!blocks) -> (!reg, !reg)
  // CHECK: "pto.vmi.unpack"(%spaced_m) : ({{.*}}) -> ({{.*}})
  "pto.vmi.unpack"(%spaced_m) : (!spaced_m) -> (!preg, !preg)
  // CHECK: "pto.vmi.pack"(%hreg, %hreg) : ({{.*}}) -> {{.*}}
  "pto.vmi.pack"(%hreg, %hreg) : (!hreg, !hreg) -> !spaced
  // CHECK: "pto.vmi.pack"(%reg) : ({{.*}}) -> {{.*}}
  "pto.vmi.pack"(%reg) : (!reg) -> !slots
  return
}

// -----

!f = !pto.vmi.vreg<128xf32>
!i = !pto.vmi.vreg<128xi32>
!s16 = !pto.vmi.vreg<128xsi16>
!m = !pto.vmi.mask<128xpred>
!slots = !pto.vmi.vreg<8xf32, #pto.vmi.layout<num_groups = 8, slots = 8>>
!ub = !pto.ptr<f32, ub>
!bytes = !pto.ptr<i8, ub>
!buffer = memref<256xf32, #pto.address_space<vec>>

func.func @access(%buffer: !buffer, %n: index, %ub: !ub, %step: i16, %m: !m, %f: !f, %i: !i, %bytes: !bytes) {
  // CHECK: pto.vmi.load %buffer[%n] : {{.*}} -> {{.*}}
  pto.vmi.load %buffer[%n] : !buffer -> !f
  // CHECK: pto.vmi.deinterleave_load %ub[%n] : {{.*}} -> {{.*}}
  pto.vmi.deinterleave_load %ub[%n] : !ub -> !f, !f
  // CHECK: pto.vmi.group_load %ub[%n], %n {num_groups = 8 : i64} : {{.*}} -> {{.*}}
  pto.vmi.group_load %ub[%n], %n {num_groups = 8 : i64} : !ub -> !f
  // CHECK: pto.vmi.group_broadcast_load %ub[%n], %n {num_groups = 8 : i64} : {{.*}} -> {{.*}}
  pto.vmi.group_broadcast_load %ub[%n], %n {num_groups = 8 : i64} : !ub -> !f
  // CHECK: pto.vmi.group_slot_load %ub[%n], %n {num_groups = 8 : i64} : {{.*}} -> {{.*}}
  pto.vmi.group_slot_load %ub[%n], %n {num_groups = 8 : i64} : !ub -> !slots
  // CHECK: pto.vmi.stride_load %ub[%n], %step, %step, %m : {{.*}}, i16, i16, {{.*}} -> {{.*}}
  pto.vmi.stride_load %ub[%n], %step, %step, %m : !ub, i16, i16, !m -> !f
  // CHECK: pto.vmi.masked_load %ub[%n], %m, %f : {{.*}} -> {{.*}}
  pto.vmi.masked_load %ub[%n], %m, %f : !ub, !m, !f -> !f
  // CHECK: pto.vmi.expand_load %ub[%n], %m, %f : {{.*}} -> {{.*}}
  pto.vmi.expand_load %ub[%n], %m, %f : !ub, !m, !f -> !f
  // CHECK: pto.vmi.gather %ub[%i], %m, %f : {{.*}}, {{.*}} -> {{.*}}
  pto.vmi.gather %ub[%i], %m, %f : !ub, !i, !m, !f -> !f
  // CHECK: pto.vmi.vgather %ub, %i, %m : {{.*}} -> {{.*}}
  pto.vmi.vgather %ub, %i, %m : !ub, !i, !m -> !f
  // CHECK: pto.vmi.vgatherb %ub, %i, %m : {{.*}} -> {{.*}}
  pto.vmi.vgatherb %ub, %i, %m : !ub, !i, !m -> !f
  // CHECK: pto.vmi.store %f, %ub[%n] : {{.*}}
  pto.vmi.store %f, %ub[%n] : !f, !ub
  // CHECK: pto.vmi.interleave_store %f, %f, %ub[%n] : {{.*}}
  pto.vmi.interleave_store %f, %f, %ub[%n] : !f, !f, !ub
  // CHECK: pto.vmi.group_store %i, %bytes[%n], %n {num_groups = 8 : i64} : {{.*}}
  pto.vmi.group_store %i, %bytes[%n], %n {num_groups = 8 : i64} : !i, !bytes
  // CHECK: pto.vmi.masked_store %f, %ub[%n], %m : {{.*}}
  pto.vmi.masked_store %f, %ub[%n], %m : !f, !ub, !m
  // CHECK: pto.vmi.compress_store %f, %ub[%n], %m : {{.*}}
  pto.vmi.compress_store %f, %ub[%n], %m : !f, !ub, !m
  // CHECK: pto.vmi.vstore %f, %ub[%n], %m : {{.*}}
  pto.vmi.vstore %f, %ub[%n], %m : !f, !ub, !m
  // CHECK: pto.vmi.stride_store %f, %ub[%n], %step, %step, %m : {{.*}}, i16, i16, {{.*}}
  pto.vmi.stride_store %f, %ub[%n], %step, %step, %m : !f, !ub, i16, i16, !m
  // CHECK: pto.vmi.vsstb %f, %ub[%n], %step, %m : {{.*}}
  pto.vmi.vsstb %f, %ub[%n], %step, %m : !f, !ub, !m
  // CHECK: pto.vmi.scatter %f, %ub[%i], %m : {{.*}}, {{.*}}
  pto.vmi.scatter %f, %ub[%i], %m : !f, !ub, !i, !m
  // CHECK: pto.vmi.vscatter %f, %ub, %i, %m : {{.*}}, {{.*}}
  pto.vmi.vscatter %f, %ub, %i, %m : !f, !ub, !i, !m
  // CHECK: pto.vmi.vload %ub[%n] {dist_mode = "dintlv"} : {{.*}} -> {{.*}}
  pto.vmi.vload %ub[%n] {dist_mode = "dintlv"} : !ub -> !f, !f
  // CHECK: pto.vmi.vload %bytes[%n] {dist_mode = "unpack"} : {{.*}} -> {{.*}}
  pto.vmi.vload %bytes[%n] {dist_mode = "unpack"} : !bytes -> !s16
  // CHECK: pto.vmi.vload %ub[%n], %n {dist_mode = "brc", group = 8 : i64} : {{.*}} -> {{.*}}
  pto.vmi.vload %ub[%n], %n {dist_mode = "brc", group = 8 : i64} : !ub -> !f
  // CHECK: pto.vmi.vload %ub[%n], %step, %step : {{.*}} -> {{.*}}
  pto.vmi.vload %ub[%n], %step, %step : !ub -> !f
  // CHECK: pto.vmi.vstore %f, %f, %ub[%n] {dist_mode = "dintlv"} : {{.*}}
  pto.vmi.vstore %f, %f, %ub[%n] {dist_mode = "dintlv"} : !f, !f, !ub
  // CHECK: pto.vmi.vstore %i, %bytes[%n], %n {group = 8 : i64} : {{.*}}
  pto.vmi.vstore %i, %bytes[%n], %n {group = 8 : i64} : !i, !bytes
  // CHECK: pto.vmi.vstore %f, %ub[%n], %step, %step : {{.*}}
  pto.vmi.vstore %f, %ub[%n], %step, %step : !f, !ub
  // CHECK: pto.vmi.vstore %f, %ub[%n], %step, %step, %m : {{.*}}
  pto.vmi.vstore %f, %ub[%n], %step, %step, %m : !f, !ub, !m
  // CHECK: "pto.vmi.vstore"(%f, %ub, %n, %n, %step, %step) <{group = 8 : i64, operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 1, 0>}> : ({{.*}}, index, index, i16, i16) -> ()
  "pto.vmi.vstore"(%f, %ub, %n, %n, %step, %step) <{group = 8 : i64, operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 1, 0>}> : (!f, !ub, index, index, i16, i16) -> ()
  return
}

// -----

!i = !pto.vmi.vreg<128xi32>
!half = !pto.vmi.vreg<128xui16>
!m = !pto.vmi.mask<128xpred>

func.func @newer(%i: !i, %half: !half, %m: !m) {
  // CHECK: pto.vmi.vsubc %i, %i, %m : {{.*}} -> {{.*}}
  pto.vmi.vsubc %i, %i, %m : !i, !i, !m -> !i, !m
  // CHECK: pto.vmi.vsubcs %i, %i, %m, %m : {{.*}} -> {{.*}}
  pto.vmi.vsubcs %i, %i, %m, %m : !i, !i, !m, !m -> !i, !m
  // CHECK: pto.vmi.vunzip %i : {{.*}} -> {{.*}}, {{.*}}
  pto.vmi.vunzip %i : !i -> !half, !half
  // CHECK: pto.vmi.vzip %half, %half : {{.*}} -> {{.*}}
  pto.vmi.vzip %half, %half : !half, !half -> !i
  return
}
