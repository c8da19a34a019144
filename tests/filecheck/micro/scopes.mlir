// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!vf32 = !pto.vreg<64xf32>
!tile = !pto.tile_buf<vec, 8x8xf32>
!view = !pto.tensor_view<8x8xf32>
!gm = !pto.ptr<f32, gm>
!ub = !pto.ptr<f32, ub>

func.func @legal(%ub: !ub, %index: index, %tile: !tile, %view: !view) {
  // CHECK: pto.vecscope {
  pto.vecscope {
  }
  // CHECK: pto.strict_vecscope(%ub, %index) {
  pto.strict_vecscope(%ub, %index) {
  // CHECK: (%p: !pto.ptr<f32, ub>, %i: index):
  ^bb0(%p: !ub, %i: index):
    %v = pto.vlds %p[%i] : !ub -> !vf32
  // CHECK: } : (!pto.ptr<f32, ub>, index) -> ()
  } : (!ub, index) -> ()
  // CHECK: pto.tile_buf_addr %tile : !pto.tile_buf<vec, 8x8xf32> -> !pto.ptr<f32, ub>
  %r0 = pto.tile_buf_addr %tile : !tile -> !ub
  // CHECK: pto.tensor_view_addr %view : !pto.tensor_view<8x8xf32> -> !pto.ptr<f32, gm>
  %r1 = pto.tensor_view_addr %view : !view -> !gm
  // CHECK: pto.tensor_view_addr %view : !pto.tensor_view<8x8xf32> -> memref<8x8xf32>
  %r2 = pto.tensor_view_addr %view : !view -> memref<8x8xf32>
  return
}

// -----

func.func @refused(%i1: i1) {
  pto.vecscope {
    scf.if %i1 {
      // expected-error @+1 {{an op in body must not be a synchronising op, but it is pto.barrier}}
      pto.barrier <PIPE_ALL>
    }
  }
  return
}

// -----

func.func @refused() {
  // expected-error @+1 {{body's argument count must be 0, but it is 1}}
  pto.vecscope {
  ^bb0(%i: index):
  }
  return
}

// -----

func.func @refused(%index: index) {
  // expected-error @+1 {{body's argument types ([i32]) must be those of captures ([index])}}
  pto.strict_vecscope(%index) {
  ^bb0(%i: i32):
  } : (index) -> ()
  return
}

// -----

!tile = !pto.tile_buf<vec, 8x8xf32>
!gm = !pto.ptr<f32, gm>

func.func @refused(%tile: !tile) {
  // expected-error @+1 {{dst's memory space (gm) must be equal to src's memory space (vec)}}
  %r = pto.tile_buf_addr %tile : !tile -> !gm
  return
}

// -----

!memref = memref<64xf32>
!view = !pto.tensor_view<8x8xf32>

func.func @refused(%view: !view) {
  // expected-error @+1 {{dst's rank (1) must be equal to src's rank (2)}}
  %r = pto.tensor_view_addr %view : !view -> !memref
  return
}
