// pto-fuzz: {"property": "mangled-mlir", "options": {}}
"builtin.module"() ({
  "func.func"() <{function_type = (index) -> (), sym_name = "kernel"}> ({
  ^bb0(%n: index):
      "scf.yield"() : () -> ()
    %c0 = "arith.constant"() <{value = 0 : index}> : () -> index
    %c1 = "arith.constant"() <{value = 1 : index}> : () -> index
    "scf.for"(%c0, %n, %c1) ({
    ^bb0(%i: index):
      "pto.set_flag"() <{dst_pipe = #pto.pipe<PIPE_V>, event_id = #pto.event<EVENT_ID0>, src_pipe = #pto.pipe<PIPE_MTE2>}> : () -> ()
      "pto.wait_flag"() <{dst_pipe = #pto.pipe<PIPE_V>, event_id = #pto.event<EVENT_ID0>, src_pipe = #pto.pipe<PIPE_MTE2>}> : () -> ()
      "scf.yield"() : () -> ()
    }) : (index, index, index) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()
