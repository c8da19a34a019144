"""An element-by-element evaluator in plain Python, after pto-isa's ISA manual. It imports nothing of the executor."""
