"""What the micro-ops mean, one lane, element or thread at a time."""

from ptodialect.fuzz.runnable.evaluator.micro import memories, registers
from ptodialect.fuzz.runnable.evaluator.micro.meanings import MICRO_MEANINGS
from ptodialect.fuzz.runnable.evaluator.micro.threads import COLLECTIVES, run_threads

__all__ = ["COLLECTIVES", "MICRO_MEANINGS", "memories", "registers", "run_threads"]
