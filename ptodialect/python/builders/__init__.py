"""IR from Python. Users reach all of it through `ptodialect.ops`."""
