// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics

func.func @nested() {
  pto.section.simt<<<32, 1, 1>>> {
    // expected-error @below {{the op must not be inside a pto.section.simt}}
    pto.section.simt<<<32, 1, 1>>> {
    }
  }
  return
}

// -----

func.func @in_an_entry() attributes {pto.simt_entry} {
  // expected-error @below {{the op must not be in a function marked `pto.simt_entry`}}
  pto.section.simt<<<32, 1, 1>>> {
  }
  return
}

// -----

func.func @mismatch(%x: index) {
  // expected-error @below {{what the body yields ([index]) must be equal to outputs ([i32])}}
  %y = pto.fusion_region {
    pto.yield(%x) : (index) -> ()
  } : i32
  return
}

// -----

func.func @stray() {
  // expected-error @below {{the enclosing op must be pto.fusion_region, but it is func.func}}
  pto.yield() : () -> ()
}
