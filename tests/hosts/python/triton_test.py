"""Triton's kernels are predicted, ranked and autotuned with no GPU. A stand-in takes the place of the timing."""

import json
import os
import shutil
import sys
import warnings
from pathlib import Path
from unittest import mock

import numpy
import triton
import triton.language as tl
import triton_kernels
import warpgauge
from in_process import PackageTest
from product import main, metric
from triton.runtime.jit import MockTensor
from triton_kernels import causal_attention, copy_tiles, multiply, scale, sum_rows
from warpgauge.triton import PredictionWarning, Tensor, autotune, predict, rank
from warpgauge.triton._autotune import _varied_best

N = 1 << 22
ARGUMENTS = ("float32", "float32", N, 1, 0.5)
LINES = Path(triton_kernels.__file__).read_text().splitlines()
LOAD_LINE = next(number for number, line in enumerate(LINES, 1) if "The strided load" in line)
# From slow to quick, but for the first, which does not compile.
CONFIGS = [triton.Config({"BLOCK": block}, num_warps=warps) for block, warps in [(16, 1), (32, 1), (128, 1), (1024, 4)]]


def grid(meta):
    return (triton.cdiv(meta["n"], meta["BLOCK"]),)


class Predicting(PackageTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.report = predict(scale, grid, *ARGUMENTS, gpu="h100")
        cls.cubin = Path(cls.report.input)

    def test_the_launch_is_the_one_that_triton_would_make(self):
        (launch,) = self.report.launches
        self.assertEqual((launch.kernel.name, launch.grid, launch.block), ("scale", [4096, 1, 1], [128, 1, 1]))
        self.assertAlmostEqual(launch.metrics["dram_read"].value / (4 * N), 1, delta=0.02)
        self.assertNotIn("narrow-access", [finding.id for finding in launch.findings])
        self.assertNotIn("torch", sys.modules)

    def test_arguments_by_name_and_each_kind_of_tensor(self):
        for tensor in (
            tl.float32,
            "*fp32",
            numpy.float32,
            numpy.empty(1, "f4"),
            MockTensor(tl.float32),
            Tensor("fp32"),
        ):
            with self.subTest(tensor):
                report = predict(scale, (4096,), factor=0.5, stride=1, y=tensor, x=tensor, n=N, gpu="h100")
                self.assertEqual(report, self.report)

    def test_findings_are_at_python_lines_and_in_tritons_terms(self):
        launch = predict(scale, grid, "float32", "float32", N, 32, 0.5, gpu="h100").launches[0]
        (finding,) = [finding for finding in launch.findings if finding.id == "uncoalesced-access"]
        self.assertEqual((finding.file, finding.line), (triton_kernels.__file__, LOAD_LINE))
        self.assertIn("tile", finding.fix)
        launch = predict(scale, grid, *ARGUMENTS, gpu="h100", BLOCK=32, num_warps=1).launches[0]
        self.assertRegex(launch.findings[0].fix, "larger tiles|num_warps")

    def test_too_many_stages_fail_to_launch(self):
        def launch_with(stages):
            tensors = ("float16", "float16", "float32")
            return predict(multiply, (16, 16), *tensors, 1024, 64, gpu="rtx4090", num_stages=stages).launches[0]

        self.assertGreater(launch_with(3).metrics["duration"].value, 0)
        (finding,) = launch_with(9).findings
        self.assertEqual((finding.id, finding.fix), ("launch-fails", "lower num_stages, or use smaller tiles"))

    def test_the_copies_of_a_pipeline_stay_inside_shared_memory(self):
        settings = {"WIDTH": 128, "ROWS": 128, "KEYS": 128, "num_warps": 4, "num_stages": 3}
        launch = predict(causal_attention, (32, 24), *["float16"] * 4, 4096, 0.1275, gpu="h100", **settings).launches[0]
        found = {finding.id: finding for finding in launch.findings}
        self.assertNotIn("out-of-bounds", found)
        self.assertIn("num_warps", found["local-memory"].fix)
        self.assertIn("num_stages", found["shared-memory-limit"].fix)

    def test_the_integers_of_an_array_steer_the_kernel(self):
        def instructions(length):
            lengths = numpy.full(64, length, numpy.int32)
            report = predict(sum_rows, (64,), "float32", lengths, "float32", BLOCK=128, gpu="h100")
            return report.launches[0].metrics["instructions"].value

        self.assertGreater(instructions(65536), 20 * instructions(128))

    def test_tensor_descriptors_and_tuples(self):
        from triton.tools.tensor_descriptor import TensorDescriptor

        tiles = TensorDescriptor.from_tensor(Tensor("float16", (65536, 64)), [32, 64])
        for gpu in ("h100", "a100"):
            with self.subTest(gpu):
                launch = predict(copy_tiles, (2048,), tiles, tiles, (32, 64), gpu=gpu).launches[0]
                self.assertAlmostEqual(launch.metrics["dram_read"].value / (65536 * 64 * 2), 1, delta=0.05)

    def test_bad_input_names_its_cause_and_leaves_tritons_driver_alone(self):
        before = dict(vars(triton.runtime.driver))
        for phrase, kernel, shape, arguments, meta in [
            ("@triton.jit function is needed", print, grid, ARGUMENTS, {}),
            ("missing 1 required positional argument: 'factor'", scale, grid, ARGUMENTS[:4], {}),
            ("takes 7 arguments, not 10", scale, grid, ARGUMENTS * 2, {}),
            ("n is given twice", scale, grid, ARGUMENTS, {"n": 1}),
            ("BLOK", scale, grid, ARGUMENTS, {"BLOK": 64}),
            ("no element type 'real'", scale, grid, ("real", *ARGUMENTS[1:]), {}),
            ("a grid is one to three whole numbers", scale, (N / 1024,), ARGUMENTS, {}),
            ("static_assert", scale, grid, ARGUMENTS, {"BLOCK": 16}),
            ("h1000", scale, grid, ARGUMENTS, {"gpu": "h1000"}),
        ]:
            with self.subTest(phrase), self.assertRaisesRegex(warpgauge.Error, phrase):
                predict(kernel, shape, *arguments, **{"gpu": "h100", **meta})
        self.assertEqual(vars(triton.runtime.driver), before)

    def test_a_cubin_or_folder_of_the_cache_needs_only_a_grid_and_scalars(self):
        for path in (self.cubin, self.cubin.parent):
            report = self.predict(path, "--grid=4096", f"--arg=n={N}", "--arg=factor=0.5")
            self.assertEqual(report["launches"], self.report.to_dict()["launches"])
        launch = self.only(self.predict(self.cubin), "scale")
        self.assertEqual((launch["block"], launch.get("grid")), ([128, 1, 1], None))
        self.assertEqual(metric(launch, "theoretical_occupancy"), 100)

    def test_another_block_fails_and_is_never_advised(self):
        launch = self.only(self.predict(self.cubin, "--grid=4096", "--block=64"), "scale")
        self.assertEqual(launch["findings"][0]["id"], "launch-fails")
        advised = warpgauge.advise(self.cubin, gpu="h100", grid=4096, arg={"n": N}, any_block=True).launches[0]
        self.assertEqual(advised.advice.block, [128, 1, 1])
        self.assertIn("num_warps", advised.advice.reason)

    def test_a_whole_cache_lists_each_entry_and_says_which_are_damaged(self):
        for name in ("first", "second", "damaged"):
            shutil.copytree(self.cubin.parent, self.folder / "copy" / name)
        metadata = json.loads(self.cubin.with_suffix(".json").read_text())
        self.write("copy/damaged/scale.json", json.dumps(metadata | {"num_warps": -4}))
        report = warpgauge.predict("copy", gpu="h100")
        settings = [note.message for launch in report.launches for note in launch.notes if note.id == "triton-settings"]
        self.assertEqual(settings, [f"num_warps=4, num_stages=3, from {name}" for name in ("first", "second")])
        self.assertIn("damaged/scale.cubin", " ".join(note.message for note in report.notes))
        self.refuses(2, "num_warps", "predict", "copy/damaged", "--gpu=h100")
        self.refuses(2, "sm_90", "predict", "copy/first", "--gpu=a100")

    def test_ranking(self):
        twin = triton.Config({"BLOCK": 1024}, num_warps=4, num_stages=1)
        ranking = rank(scale, grid, *ARGUMENTS, gpu="h100", configs=[*CONFIGS, twin])
        self.assertEqual([ranked.config for ranked in ranking], [CONFIGS[3], twin, CONFIGS[2], CONFIGS[1], CONFIGS[0]])
        self.assertEqual([ranked.repeats for ranked in ranking], [False, True, False, False, False])
        self.assertAlmostEqual(ranking[0].duration.value, self.report.launches[0].metrics["duration"].value, 2)
        self.assertEqual((ranking[-1].duration, ranking[-1].fails_at), (None, "compile"))
        self.assertRegex(repr(ranking), r"^ +[\d.]+ us  BLOCK=1024 num_warps=4")

    def test_an_autotuned_kernel_is_predicted_at_its_best(self):
        tuned = triton.autotune(CONFIGS, ["n"])(triton.heuristics({"factor": lambda named: 0.5})(scale))
        self.assertEqual(predict(tuned, grid, *ARGUMENTS[:4], gpu="h100").launches[0].grid, [4096, 1, 1])
        launch = predict(tuned, grid, *ARGUMENTS[:4], gpu="h100", BLOCK=128, num_warps=1).launches[0]
        self.assertEqual(launch.grid, [N // 128, 1, 1])

    def autotuned(self, tuner, n=N):
        """The sizes that are launched. Each takes as long as its size, so the last is the least that was timed."""
        launched = []

        def run(*args, warmup, **meta):
            if warmup:
                return type(scale).run(scale, *args, warmup=True, **meta)
            launched.append(meta["BLOCK"])

        def bench(call, quantiles):
            call()
            return [launched[-1]] * len(quantiles)

        tuner.do_bench = bench
        with mock.patch.object(scale, "run", run):
            tuner[grid](Tensor("float32"), Tensor("float32"), n, stride=1, factor=0.5)
        return launched

    def test_autotune_times_only_the_best_and_trusts_their_times(self):
        tuner = autotune(CONFIGS, key=["n"], top_k=2, gpu="h100")(scale)
        with warnings.catch_warnings():
            warnings.simplefilter("error", PredictionWarning)
            self.assertEqual(self.autotuned(tuner), [1024, 128, 128])
        self.assertEqual(tuner.best_config, CONFIGS[2])
        self.assertEqual(self.autotuned(tuner), [128])
        self.assertEqual(self.autotuned(autotune(CONFIGS, ["n"], 1, "h100")(scale)), [1024])

    def test_among_near_ties_autotune_times_one_that_differs(self):
        best, alike, other = (triton.Config({"A": a, "B": b}) for a, b in ((1, 1), (1, 2), (2, 3)))
        self.assertEqual(_varied_best([(best, 100), (alike, 101), (other, 102)], 2), [best, other])
        self.assertEqual(_varied_best([(best, 100), (alike, 101), (other, 110)], 2), [best, alike])

    def test_autotune_prunes_as_triton_does_first(self):
        prune = {"early_config_prune": lambda configs, named, **meta: configs[:3]}
        self.assertEqual(self.autotuned(autotune(CONFIGS, ["n"], 1, "h100", prune_configs_by=prune)(scale)), [128])

    def test_autotune_times_all_where_it_cannot_predict_and_says_so(self):
        tuner = autotune(CONFIGS[1:], ["n"], 1, "h100")(scale)
        broken = mock.patch.dict(os.environ, WARPGAUGE_NVDISASM="/absent")
        with broken, self.assertWarnsRegex(PredictionWarning, "all 3 configurations are timed.*NVDISASM"):
            self.assertEqual(self.autotuned(tuner), [32, 128, 1024, 32])
        with self.assertRaisesRegex(warpgauge.Error, "top_k"):
            autotune(CONFIGS, ["n"], top_k=0)


if __name__ == "__main__":
    main(needs_toolkit=True)
