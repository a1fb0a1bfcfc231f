#!/usr/bin/env python3
"""Prints how much slower than the best block the advised one ran on an H100, from the sweep in tests/cases."""

import csv
import json
import statistics
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from product import PROGRAM, ROOT  # noqa: E402

CASES = ROOT / "tests/cases"


def swept_times():
    with (CASES / "h100/block_size_sweep.csv").open() as file:
        return {
            row["kernel"]: {int(block): float(time) for block, time in row.items() if block.isdigit() and time}
            for row in csv.DictReader(file)
        }


def main():
    times = swept_times()
    for name in ("block_sizes.cu", "more_block_sizes.cu", "third_block_sizes.cu"):
        words = [PROGRAM, "advise", CASES / name, "--gpu", "h100", "--run", "--any-block", "--json"]
        report = json.loads(subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout)
        blocks = {launch["kernel"]["name"]: launch["advice"]["block"][0] for launch in report["launches"]}
        losses = {
            kernel: 100 * (times[kernel][block] / min(times[kernel].values()) - 1) for kernel, block in blocks.items()
        }
        worst = max(losses, key=losses.get)
        mean = statistics.mean(losses.values())
        print(f"{name:20} {len(losses):2} kernels, mean {mean:.1f}%, worst {losses[worst]:.1f}% ({worst})")


if __name__ == "__main__":
    main()
