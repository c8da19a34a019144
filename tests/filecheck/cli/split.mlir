// RUN: pto-opt %s --split-input-file --verify-diagnostics | filecheck %s
// RUN: not pto-opt %s --split-input-file --verify 2>&1 | filecheck %s --check-prefix LINES

// CHECK: func.func @same_name()
// ---------- A banner is not a marker. ----------
func.func @same_name() {
  return
}

// -----

func.func @fails_to_parse() {
  // LINES: split.mlir:15:{{[0-9]+}}: error:
  // expected-error @below {{%nowhere}}
  %0 = arith.addi %nowhere, %nowhere : i32
  return
}

// -----

func.func @fails_to_verify(%a: i32) -> i64 {
  // LINES: split.mlir:23:3: error:
  return %a : i32 // expected-error {{i64}}
}

// -----

// CHECK: // -----
// CHECK: func.func @same_name(%a: i32)
func.func @same_name(%a: i32) {
  return
}
