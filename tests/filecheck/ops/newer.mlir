// RUN: pto-opt %s --checks ops --split-input-file | filecheck %s

!tile = !pto.tile_buf<vec, 16x64xf32>
!half = !pto.tile_buf<vec, 16x32xf32>
!part = !pto.partition_tensor_view<16x64xf32>
module attributes {pto.target_arch = "a5"} {
  func.func @tiles(%a: !tile, %b: !tile, %c: !tile, %d: !tile, %e: !half, %f: !half, %view: !part, %ok: i1, %i: index) {
    // CHECK: pto.tinterleave ins(%a, %b : {{.*}}) outs(%c, %d : {{.*}})
    pto.tinterleave ins(%a, %b : !tile, !tile) outs(%c, %d : !tile, !tile)
    // CHECK: pto.tdeinterleave ins(%a, %b : {{.*}}) outs(%c, %d : {{.*}})
    pto.tdeinterleave ins(%a, %b : !tile, !tile) outs(%c, %d : !tile, !tile)
    // CHECK: pto.tdeinterleave ins(%a : {{.*}}) outs(%e, %f : {{.*}})
    pto.tdeinterleave ins(%a : !tile) outs(%e, %f : !half, !half)
    // CHECK: %alias = pto.get_l2_cache_offset
    %alias = pto.get_l2_cache_offset
    // CHECK: {cache_policy = #pto.load_cache_policy<l2_bypass>} offset = %alias : i64
    pto.tload ins(%view : !part) outs(%a : !tile) {cache_policy = #pto.load_cache_policy<l2_bypass>} offset = %alias : i64
    // CHECK: pto.partition_view %view, offsets = [%i, %i], sizes = [%i, %i] : !pto.partition_tensor_view<16x64xf32>
    %inner = pto.partition_view %view, offsets = [%i, %i], sizes = [%i, %i] : !part -> !pto.partition_tensor_view<?x?xf32>
    // CHECK: pto.assert %ok {message = "in range"} : i1
    pto.assert %ok {message = "in range"} : i1
    // CHECK: pto.tdump ins(%a : {{.*}}) outs(%view : {{.*}})
    pto.tdump ins(%a : !tile) outs(%view : !part)
    // CHECK: emitc.verbatim "// a mark"
    emitc.verbatim "// a mark"
    return
  }
}

// -----

!mask = !pto.tile_buf<vec, 16x32xi8>
!wide = !pto.tile_buf<vec, 16x128xf32>
!tile = !pto.tile_buf<vec, 16x64xf32>
func.func @select(%mask: !mask, %a: !wide, %b: !tile) {
  // CHECK: pto.tpartsel ins(%mask, %a, %b : {{.*}}) outs(%b : {{.*}})
  pto.tpartsel ins(%mask, %a, %b : !mask, !wide, !tile) outs(%b : !tile)
  return
}

// -----

// CHECK: pto.bridge.instance @pop <pipe_pop> core <vector> {spec = #pto.bridge_pipe_spec<dirMask = 1, slotSize = 64, slotNum = 2, localSlotNum = 2, flagBase = 0, nosplit = true>}
pto.bridge.instance @pop <pipe_pop> core <vector> {spec = #pto.bridge_pipe_spec<nosplit = true, dirMask = 1, slotSize = 64, slotNum = 2, localSlotNum = 2, flagBase = 0>}
func.func @bridge(%at: i32) {
  // CHECK: %pipe = pto.bridge.object.create <pipe_init>(%at : i32) -> !pto.pipe
  %pipe = pto.bridge.object.create #pto.bridge_entry<pipe_init>(%at : i32) -> !pto.pipe
  // CHECK: %slot = pto.bridge.call <pipe_pop>(%pipe : !pto.pipe) {instance = @pop} -> i64
  %slot = pto.bridge.call <pipe_pop>(%pipe : !pto.pipe) {instance = @pop} -> i64
  return
}

// -----

func.func @scalars(%a: i32, %x: f32, %ok: i1, %v: vector<2xf16>, %m: vector<2xi1>) {
  // CHECK: pto.constant 1 : i32
  %r0 = pto.constant 1 : i32
  // CHECK: pto.addi %a, %a overflow<nsw, nuw> : i32
  %r1 = pto.addi %a, %a overflow<nsw, nuw> : i32
  // CHECK: pto.addf %x, %x fastmath<nnan,ninf> : f32
  %r2 = pto.addf %x, %x fastmath<nnan,ninf> : f32
  // CHECK: pto.subi %a, %a : i32
  %r3 = pto.subi %a, %a : i32
  // CHECK: pto.muli %a, %a : i32
  %r4 = pto.muli %a, %a : i32
  // CHECK: pto.shl %a, %a : i32
  %r5 = pto.shl %a, %a : i32
  // CHECK: pto.and %a, %a : i32
  %r6 = pto.and %a, %a : i32
  // CHECK: pto.or %a, %a : i32
  %r7 = pto.or %a, %a : i32
  // CHECK: pto.xor %a, %a : i32
  %r8 = pto.xor %a, %a : i32
  // CHECK: pto.divi %a, %a signed : i32
  %r9 = pto.divi %a, %a signed : i32
  // CHECK: pto.floordiv %a, %a unsigned : i32
  %r10 = pto.floordiv %a, %a unsigned : i32
  // CHECK: pto.ceildiv %a, %a signed : i32
  %r11 = pto.ceildiv %a, %a signed : i32
  // CHECK: pto.remi %a, %a unsigned : i32
  %r12 = pto.remi %a, %a unsigned : i32
  // CHECK: pto.shr %a, %a signed : i32
  %r13 = pto.shr %a, %a signed : i32
  // CHECK: pto.maxi %a, %a unsigned : i32
  %r14 = pto.maxi %a, %a unsigned : i32
  // CHECK: pto.mini %a, %a signed : i32
  %r15 = pto.mini %a, %a signed : i32
  // CHECK: pto.subf %x, %x : f32
  %r16 = pto.subf %x, %x : f32
  // CHECK: pto.mulf %x, %x : f32
  %r17 = pto.mulf %x, %x : f32
  // CHECK: pto.divf %x, %x : f32
  %r18 = pto.divf %x, %x : f32
  // CHECK: pto.remf %x, %x : f32
  %r19 = pto.remf %x, %x : f32
  // CHECK: pto.maxf %x, %x : f32
  %r20 = pto.maxf %x, %x : f32
  // CHECK: pto.minf %x, %x : f32
  %r21 = pto.minf %x, %x : f32
  // CHECK: pto.maximum %x, %x : f32
  %r22 = pto.maximum %x, %x : f32
  // CHECK: pto.minimum %x, %x : f32
  %r23 = pto.minimum %x, %x : f32
  // CHECK: pto.negi %a : i32
  %r24 = pto.negi %a : i32
  // CHECK: pto.negf %v : vector<2xf16>
  %r25 = pto.negf %v : vector<2xf16>
  // CHECK: pto.absi %a signed : i32
  %r26 = pto.absi %a signed : i32
  // CHECK: pto.absf %x : f32
  %r27 = pto.absf %x : f32
  // CHECK: pto.cmpi lt %a, %a unsigned : i32
  %r28 = pto.cmpi lt %a, %a unsigned : i32
  // CHECK: pto.cmpf une %v, %v : vector<2xf16>
  %r29 = pto.cmpf une %v, %v : vector<2xf16>
  // CHECK: pto.select %m, %v, %v : vector<2xf16>
  %r30 = pto.select %m, %v, %v : vector<2xf16>
  // CHECK: pto.select %ok, %v, %v : i1, vector<2xf16>
  %r31 = pto.select %ok, %v, %v : i1, vector<2xf16>
  // CHECK: pto.exti %a unsigned : i32 -> i64
  %r32 = pto.exti %a unsigned : i32 -> i64
  // CHECK: pto.trunci %a : i32 -> i8
  %r33 = pto.trunci %a : i32 -> i8
  // CHECK: pto.index_cast %a signed : i32 -> index
  %r34 = pto.index_cast %a signed : i32 -> index
  // CHECK: pto.ftof %x round(z) : f32 -> f16
  %r35 = pto.ftof %x round(z) : f32 -> f16
  // CHECK: pto.ftoi %x signed : f32 -> i32
  %r36 = pto.ftoi %x signed : f32 -> i32
  // CHECK: pto.itof %a unsigned : i32 -> f32
  %r37 = pto.itof %a unsigned : i32 -> f32
  // CHECK: pto.addui_extended %a, %a : i32, i1
  %r38:2 = pto.addui_extended %a, %a : i32, i1
  // CHECK: pto.mul_extended %a, %a signed : i32
  %r39:2 = pto.mul_extended %a, %a signed : i32
  return
}
