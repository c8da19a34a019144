// RUN: pto-opt %s --checks ops --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --split-input-file --emit generic | pto-opt - --checks ops --split-input-file | filecheck %s

func.func @legal(%x: index) {
  // CHECK: %block = pto.get_block_idx
  %block = pto.get_block_idx
  // CHECK: %blocks = pto.get_block_num
  %blocks = pto.get_block_num
  // CHECK: pto.section.cube {
  pto.section.cube {
    // CHECK: pto.trap
    pto.trap
  }
  // CHECK: pto.section.vector {
  pto.section.vector {
    // CHECK: %lane = pto.get_subblock_idx
    %lane = pto.get_subblock_idx
    // CHECK: %lanes = pto.get_subblock_num
    %lanes = pto.get_subblock_num
  }
  // CHECK: pto.section.simt <<<32, 1, 1>>> {
  pto.section.simt<<<32, 1, 1>>> {
  }
  // CHECK: %y = pto.fusion_region {
  %y = pto.fusion_region {
    // CHECK: pto.yield(%x) : (index) -> ()
    pto.yield(%x) : (index) -> ()
  } : index
  // CHECK: "pto.fusion_region"() ({
  "pto.fusion_region"() ({
    // CHECK: pto.yield() : () -> ()
    pto.yield() : () -> ()
  }) : () -> ()
  return
}
