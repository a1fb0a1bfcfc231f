"""`tune` with an empty cache and again, beside compiling its combinations with nvcc on the same cores: medians of 7."""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

PROGRAM = os.environ.get("WARPGAUGE", "build/bin/warpgauge")
SOURCE, *PARAMETERS = sys.argv[1:] or ["examples/tune.cu", "TILE=16,32,64,128", "EACH=1,2,4,8"]


def compile_all():
    axes = [[f"-D{name}={value}" for value in values.split(",")] for name, values in (p.split("=") for p in PARAMETERS)]
    nvcc = ["nvcc", "-c", "-arch=sm_90", SOURCE, "-o", os.devnull]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        pool.map(lambda macros: subprocess.run([*nvcc, *macros], capture_output=True), itertools.product(*axes))


def tune(cache):
    words = [PROGRAM, "tune", SOURCE, "--gpu=h100", *(f"--param={parameter}" for parameter in PARAMETERS)]
    subprocess.run(words, env=os.environ | {"WARPGAUGE_CACHE": cache}, check=True, capture_output=True)


def seconds(work, *arguments):
    start = time.monotonic()
    work(*arguments)
    return time.monotonic() - start


def one_round():
    with tempfile.TemporaryDirectory() as cache:
        return seconds(compile_all), seconds(tune, cache), seconds(tune, cache)


compiling, *tunings = zip(*(one_round() for _ in range(7)))
print(f"nvcc -c     {statistics.median(compiling):6.2f} s")
for name, taken in zip(("tune", "tune again"), tunings):
    ratios = [ours / theirs for ours, theirs in zip(taken, compiling)]
    spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
    print(f"{name:11} {statistics.median(taken):6.2f} s ({statistics.median(ratios):.2f}x; {spread})")
