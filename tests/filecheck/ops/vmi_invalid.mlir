// RUN: pto-opt %s --checks ops --verify-diagnostics

!f = !pto.vmi.vreg<128xf32>
!h = !pto.vmi.vreg<128xf16>
!bf = !pto.vmi.vreg<128xbf16>
!i = !pto.vmi.vreg<128xi32>
!s = !pto.vmi.vreg<128xsi32>
!s8 = !pto.vmi.vreg<128xsi8>
!u8 = !pto.vmi.vreg<128xui8>
!u16 = !pto.vmi.vreg<128xui16>
!fp4 = !pto.vmi.vreg<128x!pto.f4E2M1x2>
!f1 = !pto.vmi.vreg<1xf32>
!f8g = !pto.vmi.vreg<8xf32>
!half = !pto.vmi.vreg<64xf32>
!four = !pto.vmi.vreg<4xf32>
!m = !pto.vmi.mask<128xpred>
!m16 = !pto.vmi.mask<128xb16>
!m32 = !pto.vmi.mask<128xb32>
!flat = !pto.vmi.vreg<128xf32, #pto.vmi.layout<contiguous>>
!dealt = !pto.vmi.vreg<128xf32, #pto.vmi.layout<deinterleaved = 2>>
!dealt4 = !pto.vmi.vreg<128xf32, #pto.vmi.layout<deinterleaved = 4>>
!half_flat = !pto.vmi.vreg<64xf32, #pto.vmi.layout<contiguous>>
!flat_m = !pto.vmi.mask<128xb32, #pto.vmi.layout<contiguous>>
!dealt_m = !pto.vmi.mask<128xb32, #pto.vmi.layout<deinterleaved = 2>>
!sparse_m = !pto.vmi.mask<128xb32, #pto.vmi.layout<contiguous, lane_stride = 2>>
!ub = !pto.ptr<f32, ub>
!gm = !pto.ptr<f32, gm>
!bytes = !pto.ptr<i8, ub>
!reg = !pto.vreg<64xf32>
!hreg = !pto.vreg<128xf16>
!preg = !pto.mask<b32>

func.func @invalid(%i: !i, %f: !f, %flat: !flat, %m16: !m16, %dealt_m: !dealt_m, %m: !m, %k: i32, %n: index,
    %f8g: !f8g, %x: f32, %u8: !u8, %h: !h, %bf: !bf, %s: !s, %dealt4: !dealt4, %half: !half, %m32: !m32,
    %reg: !reg, %hreg: !hreg, %sparse_m: !sparse_m, %gm: !gm, %ub: !ub, %u16: !u16, %bytes: !bytes) {
  // expected-error @+1 {{lhs's element type must be f16, bf16 or f32, but it is i32}}
  pto.vmi.addf %i, %i : !i, !i -> !i
  // expected-error @+1 {{rhs (!pto.vmi.vreg<128xf32, #pto.vmi.layout<contiguous>>) must be equal to lhs (!pto.vmi.vreg<128xf32>)}}
  pto.vmi.addf %f, %flat : !f, !flat -> !f
  // expected-error @+1 {{mask's lane width in bits (16) must be equal to result's element width in bits (32)}}
  pto.vmi.vadd %f, %f, %m16 : !f, !f, !m16 -> !f
  // expected-error @+1 {{mask's layout (#pto.vmi.layout<deinterleaved = 2>) must be equal to result's layout (#pto.vmi.layout<contiguous>)}}
  pto.vmi.vadd %flat, %flat, %dealt_m : !flat, !flat, !dealt_m -> !flat
  // expected-error @+1 {{pmode must be zero or merge, but it is keep}}
  pto.vmi.vneg %f, %m {pmode = "keep"} : !f, !m -> !f
  // expected-error @+1 {{when result is a virtual mask, mask must not be given}}
  pto.vmi.vand %m, %m, %m : !m, !m, !m -> !m
  // expected-error @+1 {{scalar's element type (i32) must be equal to src's element type (f32)}}
  pto.vmi.vadds %f, %k, %m : !f, i32, !m -> !f
  // expected-error @+1 {{carry (!pto.vmi.mask<128xb32>) must be equal to mask (!pto.vmi.mask<128xpred>)}}
  pto.vmi.vaddc %i, %i, %m : !i, !i, !m -> !i, !m32
  // expected-error @+1 {{result's lane count (128) must be equal to (num_groups * group_size) (64)}}
  pto.vmi.create_group_mask %n {group_size = 8, num_groups = 8} : index -> !m
  // expected-error @+1 {{when result's granularity is not pred, result's layout must be assigned, but it is unassigned}}
  pto.vmi.pset "PAT_ALL" : !m32
  // expected-error @+1 {{pattern must be PAT_VL and a positive number, but it is PAT_VL0}}
  pto.vmi.pge "PAT_VL0" : !m
  // expected-error @+1 {{the number in pattern (129) must be at most result's lane count (128)}}
  pto.vmi.pge "PAT_VL129" : !m
  // expected-error @+1 {{when lhs's element type is an integer, cmp must be eq, ne, lt, le, gt or ge, but it is olt}}
  pto.vmi.vcmp %i, %i, %m {cmp = "olt"} : !i, !i, !m -> !m
  // expected-error @+1 {{value's element count (64) must be equal to result's lane count (128)}}
  "pto.vmi.constant"() <{value = dense<1.0> : tensor<64xf32>}> : () -> !f
  // expected-error @+1 {{when value is a virtual vector, value's lane count must be 1, but it is 8}}
  pto.vmi.broadcast %f8g : !f8g -> !f
  // expected-error @+1 {{when group is given, value must be a virtual vector, but it is f32}}
  pto.vmi.vbrc %x {group = 8} : f32 -> !f
  // expected-error @+1 {{when group is more than 1, the size of a group (24) must be a multiple of the lane count of a register (64) or the lane count of a register must be a multiple of the size of a group}}
  pto.vmi.vci %k {group = 4} : i32 -> !pto.vmi.vreg<96xi32>
  // expected-error @+1 {{result's kind of layout must be contiguous, but it is deinterleaved}}
  pto.vmi.group_iota %x {group = 2} : f32 -> !dealt
  // expected-error @+1 {{reassoc must be given}}
  pto.vmi.reduce_addf %f, %m : !f, !m -> !f1
  // expected-error @+1 {{when group is given, source's lane count (128) must be a multiple of group (3)}}
  pto.vmi.vcmax %f, %m {group = 3} : !f, !m -> !f8g
  // expected-error @+1 {{result's kind of layout must be num_groups, but it is contiguous}}
  pto.vmi.group_reduce_maxf %f, %m {num_groups = 8} : !f, !m -> !pto.vmi.vreg<8xf32, #pto.vmi.layout<contiguous>>
  // expected-error @+1 {{acc's element type must be i16 or ui16, but it is i32}}
  pto.vmi.vdhist %i, %u8, %m : !i, !u8, !m -> !i
  // expected-error @+1 {{the conversion must be a widening, but source's element width in bits is 32 and result's element width in bits is 16}}
  pto.vmi.extf %f : !f -> !h
  // expected-error @+1 {{when result's element type is not a packed fp4, saturate must be given}}
  pto.vmi.truncf %f : !f -> !h
  // expected-error @+1 {{when an element type is packed, source's element type must be !pto.bf16x2, but it is f32}}
  pto.vmi.truncf %f : !f -> !fp4
  // expected-error @+1 {{when the conversion is from float to float, when the conversion is a widening, rounding must not be given}}
  pto.vmi.vcvt %h {rounding = "R"} : !h -> !f
  // expected-error @+1 {{when the conversion is from float to signed, the element types of source and result must be one of (f32, si16 | si32), (f16, a signed integer), (bf16, si32), but source's element type is bf16 and result's element type is si8}}
  pto.vmi.vcvt %bf : !bf -> !s8
  // expected-error @+1 {{when source's element type is si32 and result's element type is si8, saturate must be NOSAT, but it is SAT}}
  pto.vmi.vcvt %s {saturate = "SAT"} : !s -> !s8
  // expected-error @+1 {{result's size in bytes (256) must be equal to source's size in bytes (512)}}
  pto.vmi.bitcast %f : !f -> !h
  // expected-error @+1 {{indices[3] (128) must be less than source's lane count (128)}}
  pto.vmi.shuffle %f[[0, 1, 2, 128]] : !f -> !four
  // expected-error @+1 {{when source's kind of layout is not contiguous, source's layout (#pto.vmi.layout<deinterleaved = 4>) must be equal to the layout for as many channels (#pto.vmi.layout<deinterleaved = 2>)}}
  "pto.vmi.channel_split"(%dealt4) : (!dealt4) -> (!half_flat, !half_flat)
  // expected-error @+1 {{result's lane count (128) must be equal to (inputs[0]'s lane count * inputs's length) (192)}}
  "pto.vmi.channel_merge"(%half, %half, %half) : (!half, !half, !half) -> !f
  // expected-error @+1 {{source's layout must be assigned, but it is unassigned}}
  pto.vmi.ensure_layout %f : !f -> !flat
  // expected-error @+1 {{when source's layout is not assigned, result's layout must not be assigned, but it is #pto.vmi.layout<contiguous>}}
  pto.vmi.ensure_mask_granularity %m32 : !m32 -> !flat_m
  // expected-error @+1 {{the number of parts (1) must be equal to result's register count (2)}}
  "pto.vmi.pack"(%reg) : (!reg) -> !flat
  // expected-error @+1 {{parts[0] (!pto.vreg<128xf16>) must be equal to result's type of register (!pto.vreg<64xf32>)}}
  "pto.vmi.pack"(%hreg, %hreg) : (!hreg, !hreg) -> !flat
  // expected-error @+1 {{source must be a vector, or a mask whose flags lie at most 32 bits apart, but source's type of register is unknown}}
  "pto.vmi.unpack"(%sparse_m) : (!sparse_m) -> !preg
  // expected-error @+1 {{source's memory must be ub, but it is gm}}
  pto.vmi.load %gm[%n] : !gm -> !f
  // expected-error @+1 {{value's element type (f16) must be equal to destination's element type (f32)}}
  pto.vmi.store %h, %ub[%n] : !h, !ub
  // expected-error @+1 {{when indices's element width in bits is 16, result's element type must be ui16, but it is f32}}
  pto.vmi.gather %ub[%u16], %m, %f : !ub, !u16, !m, !f -> !f
  // expected-error @+1 {{when group is not given, stride must not be given}}
  pto.vmi.vload %ub[%n], %n : !ub -> !f
  // expected-error @+1 {{when dist_mode is not dintlv, the number of vectors must be 1, but it is 2}}
  pto.vmi.vload %ub[%n] : !ub -> !f, !f
  // expected-error @+1 {{when group is given, mask must not be given}}
  pto.vmi.vstore %f, %ub[%n], %m {group = 8} : !f, !ub, !m
  // expected-error @+1 {{values[0]'s element type (i32) must be equal to destination's element type (i8) or (group must be given and destination's element type must be i8/si8/ui8 and values[0]'s element type must be i32/si32/ui32)}}
  pto.vmi.vstore %i, %bytes[%n] : !i, !bytes
  return
}
