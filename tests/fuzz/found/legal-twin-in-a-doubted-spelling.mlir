// pto-fuzz: {"property": "op-fault", "options": {"code": "op-attribute", "op": 2, "legal": "module attributes {pto.ptoas_version = \"0.70\", pto.target_arch = \"a3\"} {\n  func.func @kernel(%arg0: f32, %arg1: f32) {\n    %0 = pto.divf %arg0, %arg1 {precisionType = #pto<div_precision default>} : f32\n    return\n  }\n}\n"}}
module attributes {pto.ptoas_version = "0.70", pto.target_arch = "a3"} {
  func.func @kernel(%arg0: f32, %arg1: f32) {
    %0 = pto.divf %arg0, %arg1 {precisionType = #pto<div_precision diff_compensation>} : f32
    return
  }
}
