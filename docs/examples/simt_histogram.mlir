// Counts the values of x in 64 equal bins over [0, 1), any below in the first, and writes their square roots to y.
// 1,024 threads stride over the array. They count in the unified buffer, and 64 of them then add the totals up.
module attributes {pto.target_arch = "a5", pto.kernel_kind = #pto.kernel_kind<vector>} {
  func.func @histogram(%x: !pto.ptr<f32>, %y: !pto.ptr<f32>, %counts: !pto.ptr<i32>, %n: index) {
    %address = arith.constant 0 : i64
    %one = arith.constant 1 : i32
    %threads = arith.constant 1024 : i32
    %bins = pto.castptr %address : i64 -> !pto.ptr<i32, ub>
    pto.simt_launch @count<<<%threads, %one, %one>>>(%x, %y, %counts, %bins, %n)
      : (!pto.ptr<f32>, !pto.ptr<f32>, !pto.ptr<i32>, !pto.ptr<i32, ub>, index) -> ()
    pto.barrier <PIPE_ALL>
    return
  }

  func.func @count(%x: !pto.ptr<f32>, %y: !pto.ptr<f32>, %counts: !pto.ptr<i32>, %bins: !pto.ptr<i32, ub>, %n: index)
      attributes {pto.simt_entry} {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %c64 = arith.constant 64 : index
    %scale = arith.constant 64.0 : f32
    %tid = pto.get_tid_x : i32
    %dim = pto.get_block_dim_x : i32
    %me = arith.index_cast %tid : i32 to index
    %stride = arith.index_cast %dim : i32 to index
    %has_bin = arith.cmpi slt, %me, %c64 : index
    scf.if %has_bin {
      pto.store %zero, %bins[%me] : !pto.ptr<i32, ub>, i32
    }
    pto.syncthreads
    scf.for %i = %me to %n step %stride {
      %value = pto.ldg %x[%i] : !pto.ptr<f32> -> f32
      %root = pto.sqrt %value : f32 -> f32
      pto.stg %root, %y[%i] : !pto.ptr<f32>, f32
      %scaled = arith.mulf %value, %scale : f32
      %whole = pto.convert %scaled round(f) sat signed : f32 -> i32
      %clamped = arith.maxsi %whole, %zero : i32
      %number = arith.index_cast %clamped : i32 to index
      %bin = pto.addptr %bins, %number : !pto.ptr<i32, ub> -> !pto.ptr<i32, ub>
      %before = pto.atomic_add %bin, %one : !pto.ptr<i32, ub>, i32 -> i32
    }
    pto.syncthreads // Every count is in.
    scf.if %has_bin {
      %count = pto.load %bins[%me] : !pto.ptr<i32, ub> -> i32
      %total = pto.addptr %counts, %me : !pto.ptr<i32> -> !pto.ptr<i32>
      %before = pto.atomic_add %total, %count : !pto.ptr<i32>, i32 -> i32
    }
    return
  }
}
