"""Whether printing, reading and running Python stay linear, as ratios from one run.

    python tests/benchmarks/python_round_trip.py [SIZE]

Each figure is the time for a module four times the size over that for the small one; linear is 4.
"""

import gc
import itertools
import sys
import time

import ptodialect as pto


def function(body, name="f"):
    return f"func.func @{name}(%a: i32, %c: i1) {{\n{body}return\n}}\n"


def each(line, count):
    return "".join(line.format(i=i, next=i + 1) for i in range(count))


SHAPES = {
    "ops": lambda n: function(each("%v{i} = arith.addi %a, %a : i32\n", n)),
    "functions": lambda n: "".join(
        function("call @f0(%a, %c) : (i32, i1) -> ()\n", f"f{i}") for i in range(n)
    ),
    "nesting": lambda n: function(("scf.if %c {\n" * 90 + "}\n" * 90) * (n // 90)),
    "blocks": lambda n: function(each("cf.br ^b{i}\n^b{i}:\n", n)),
    "forward uses": lambda n: (
        each('%v{i} = "a.b"(%v0, %w) : (i1, i1) -> i1\n', n) + '%w = "a.b"() : () -> i1'
    ),
    "types": lambda n: each('%v{i} = "a.b"() : () -> memref<4xf32, {next}>\n', n),
    "odd names": lambda n: each('%a{}.{{i}} = "a.b"() : () -> i1\n'.format("-" * 70), n),
    "results": lambda n: (
        f'%r:{n} = "a.b"() : () -> ({", ".join(["i1"] * n)})\n' + each('"a.b"(%r#{i}) : (i1) -> ()\n', n)
    ),
}


def seconds(text):
    module, marks = pto.parse(text), [time.process_time()]
    source = pto.to_python(module)
    marks.append(time.process_time())
    pto.from_python(source)
    marks.append(time.process_time())
    exec(source, {})
    marks.append(time.process_time())
    return [after - before for before, after in itertools.pairwise(marks)]


def main(size):
    gc.disable()
    print(f"{'':14}print   read    run")
    for name, shape in SHAPES.items():
        seconds(shape(90))
        ratios = (
            large / small for small, large in zip(seconds(shape(size)), seconds(shape(4 * size)), strict=True)
        )
        print(f"{name:12}", *(f"{ratio:6.1f}" for ratio in ratios))
        gc.collect()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1800)
