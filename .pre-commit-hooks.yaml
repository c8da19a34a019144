- id: pto-verify
  name: verify PTO kernels
  description: Check .pto and .mlir files with pto-opt --verify.
  entry: pto-opt --verify
  language: python
  files: \.(pto|mlir)$
  # pto-opt shares the files among the cores by itself.
  require_serial: true
