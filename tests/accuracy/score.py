#!/usr/bin/env python3
"""Holds predictions against the recordings in tests/cases, and exits with 1 if a mean error is over its bar.

score.py                      every suite
score.py h200 batch4 -v       those suites or programs, with a row for each launch; only a suite has bars
score.py --first-sight batch7 the predictions that were saved before the model was tuned with that program
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from product import PARTS, PROGRAM, ROOT, cuda_tool  # noqa: E402

CASES = ROOT / "tests/cases"
BASIC = ("questions", "occupancy", "divergence", "throughput")
# What a value that is not predicted counts as.
MISSING = 100.0


@dataclass
class Suite:
    programs: tuple
    gpu: str = "h100"
    run: bool = True
    flags: tuple = ()
    first_sight: bool = False


SUITES = {
    "source": Suite(BASIC, run=False),
    "h200": Suite(("questions", "throughput"), gpu="h200", run=False),
    "run": Suite((*BASIC, "launch_styles")),
    "batches": Suite(("batch1", "batch2", "batch3", "batch4", "batch5", "batch6", "batch7")),
    "memory": Suite(("memory_system",)),
    "hopper": Suite(("pipelines",), flags=("-gencode=arch=compute_90a,code=sm_90a",)),
}


def value(launch, name):
    return launch["metrics"].get(name, {}).get("value")


def difference(name, relative=False, least=0, most=math.inf):
    def error(predicted, measured):
        got, want = value(predicted, name), value(measured, name)
        if want is None or (relative and want == 0):
            return None
        return MISSING if got is None else min((max(got, least) - want) * (100 / want if relative else 1), most)

    return error


def misplaced_stalls(predicted, measured):
    names = {name for launch in (predicted, measured) for name in launch["metrics"] if name.startswith("stall_")}
    return sum(abs((value(predicted, name) or 0) - (value(measured, name) or 0)) for name in names) / 2


def missed_range(name):
    def error(predicted, measured):
        got = predicted["metrics"].get(name, {})
        return 0 if "low" in got and got["low"] <= value(measured, name) <= got["high"] else MISSING

    return error


def range_width(name, relative=False):
    def error(predicted, _):
        got = predicted["metrics"].get(name, {})
        return (got["high"] - got["low"]) * (100 / got["value"] if relative else 1) if "low" in got else MISSING

    return error


# The error of one launch, and the bars for the mean of its size, in the order of SUITES. A bar is about a fifth above
# the model's error, or 0.01 where that is more. Launches outside their range are few, so their bar is just under half
# above, or one launch where there is none. Lower a bar when its error falls. ncu reports no fewer than 16 registers.
# An error in IPC counts as at most 100%, or one launch would hide all others.
FIGURES = {
    "registers": (difference("registers", least=16), (0, 0, 0, 0, 0, 0)),
    "shared": (difference("static_shared_memory"), (0, 0, 0, 0, 0, 0)),
    "theoretical": (difference("theoretical_occupancy"), (0.01, 0.01, 0.01, 0.01, 0.01, 0.01)),
    "instructions": (difference("instructions", relative=True), (0.14, 0.01, 0.12, 0.29, 3.8, 2.5)),
    "lanes": (difference("warp_execution_efficiency"), (0.02, 0.01, 0.02, 0.09, 1.6, 0.34)),
    "enabled lanes": (difference("warp_nonpredicated_efficiency"), (0.03, 0.02, 0.03, 0.1, 1.4, 0.3)),
    "branches": (difference("branch_efficiency"), (0.02, 0.01, 0.02, 0.02, 3.8, 0.02)),
    "sectors": (difference("global_load_sectors", relative=True), (0.08, 0.01, 0.07, 0.3, 0.07, 0)),
    "duration": (difference("duration", relative=True), (4.4, 8.6, 4.5, 8, 9.3, 7.1)),
    "occupancy": (difference("achieved_occupancy"), (2, 3, 2.4, 4, 4.6, 1.8)),
    "sm efficiency": (difference("sm_efficiency"), (1.4, 1, 1.5, 2.3, 8.4, 1.9)),
    "ipc": (difference("ipc", relative=True, most=100), (4.9, 9, 5.6, 9.2, 19.2, 10.2)),
    "stalls": (misplaced_stalls, (10.5, 12.6, 10.1, 13.6, 30, 18)),
    "duration outside": (missed_range("duration"), (3.8, 15, 3, 15, 21, 12.5)),
    "occupancy outside": (missed_range("achieved_occupancy"), (5.6, 15, 11, 15, 18, 12.5)),
    "sm efficiency outside": (missed_range("sm_efficiency"), (2, 4.6, 1.5, 8.5, 30, 12.5)),
    "duration width": (range_width("duration", relative=True), (33, 35, 34, 35, 45, 35)),
    "occupancy width": (range_width("achieved_occupancy"), (12.3, 13.5, 12.3, 13.3, 15, 7)),
    "sm efficiency width": (range_width("sm_efficiency"), (12, 11, 12.4, 14.6, 14.8, 12.2)),
}
COLUMNS = ("duration", "occupancy", "sm efficiency", "ipc", "stalls", "instructions")


def identity(launch):
    return launch["kernel"]["name"].split("::")[-1], launch.get("grid"), launch.get("block")


def prediction_of(program, suite):
    if suite.first_sight:
        return (Path(__file__).parent / "first_sight" / f"{program}.json").read_text()
    words = [PROGRAM, "predict", CASES / f"{program}.cu", "--gpu", suite.gpu, "--json", *["--run"] * suite.run]
    result = subprocess.run([*words, "--", "-std=c++17", "-O3", *suite.flags], capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"{program}: {result.stderr[-2000:]}")
    return result.stdout


def paired_launches(suite):
    for program in suite.programs:
        predicted = json.loads(prediction_of(program, suite))["launches"]
        for measured in json.loads((CASES / suite.gpu / f"{program}.json").read_text())["launches"]:
            # Source alone does not tell what these kernels load.
            if suite.run or not measured["kernel"]["name"].startswith("data_"):
                yield next((p for p in predicted if identity(p) == identity(measured)), {"metrics": {}}), measured


def print_rows(pairs):
    print(f"{'':34}{'us':>8}" + "".join(f"{column[:9]:>10}" for column in COLUMNS))
    for predicted, measured in pairs:
        errors = "".join(f"{FIGURES[column][0](predicted, measured):10.1f}" for column in COLUMNS)
        bound = predicted.get("bound", {}).get("resource", "")
        print(f"{measured['kernel']['name']:34.33}{value(measured, 'duration'):8.1f}{errors}  {bound}")


def score(name, suite, verbose):
    pairs = list(paired_launches(suite))
    print(f"\n{name}: {len(pairs)} launches")
    if verbose:
        print_rows(pairs)
    holds = True
    for figure, (error, bars) in FIGURES.items():
        if suite.first_sight and not figure.startswith(("instructions", "duration", "occupancy")):
            continue
        errors = sorted((abs(e), m["kernel"]["name"]) for p, m in pairs if (e := error(p, m)) is not None)
        if not errors:  # Bulk copies load no sectors.
            continue
        sizes = [size for size, _ in errors]
        mean, bar = statistics.mean(sizes), dict(zip(SUITES, bars)).get(name, math.inf)
        holds &= mean <= bar
        against = f" {'<=' if mean <= bar else 'OVER'} {bar:<5g}" if name in SUITES else " "
        print(
            f"{figure:22} mean {mean:6.2f}{against}"
            f" median {statistics.median(sizes):5.1f}  90% {sizes[int(0.9 * len(sizes))]:5.1f}"
            f"  worst {sizes[-1]:5.1f} {errors[-1][1][:40]}"
        )
    return holds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=SUITES)
    parser.add_argument("-v", "--verbose", action="store_true")
    parser.add_argument("--first-sight", metavar="PROGRAM")
    options = parser.parse_args()
    if options.first_sight:
        score(options.first_sight, Suite((options.first_sight,), first_sight=True), verbose=False)
        return
    if not (cuda_tool("nvcc") and cuda_tool("nvdisasm") and (PARTS / "warpgauge-frontend").exists()):
        print("skipped: nvcc, nvdisasm or the frontend is missing")
        sys.exit(77)
    results = [score(name, SUITES.get(name, Suite((name,))), options.verbose) for name in options.names]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
