"""Runs warpgauge-frontend on the CUDA files beside this one, and on the recorded cases."""

import functools
import json
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
NVCC = shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
CUDA = Path(os.environ.get("CUDA_HOME") or Path(NVCC).resolve().parents[1])
H100 = ("--device", str(ROOT / "data/devices/h100.json"))


def run(path, *words):
    program = Path(os.environ["WARPGAUGE_PARTS"]) / "warpgauge-frontend"
    fixed = ["--cuda-path", CUDA, "--arch", "sm_90", "--nvcc-version", "13.0.88"]
    return subprocess.run([program, path, *fixed, *words], capture_output=True, text=True, timeout=120, check=False)


class Facts:
    """The frontend's output, searched by the comment that ends a line of the source."""

    def __init__(self, path, *words):
        outcome = run(path, *words)
        if outcome.returncode != 0:
            raise AssertionError(f"status {outcome.returncode}: {outcome.stderr}")
        self.all = json.loads(outcome.stdout)
        self.problems = self.all.get("problems", [])
        lines = enumerate(Path(path).read_text().splitlines(), 1)
        self.lines = {text.rpartition("// ")[2]: number for number, text in lines if "// " in text}

    def launches(self, tag):
        return [launch for launch in self.all["launches"] if launch["line"] == self.lines[tag]]

    def launch(self, tag):
        (only,) = self.launches(tag)
        return only

    def number(self, tag, index=0):
        """An integer argument, or None if it is unknown."""
        argument = self.launch(tag)["arguments"][index]
        if not argument["complete"]:
            return None
        (scalar,) = argument["scalars"]
        return int.from_bytes(scalar["bits"].to_bytes(scalar["size"], "little"), "little", signed=True)

    def in_kernels(self, what, tag):
        (only,) = [x for kernel in self.all["kernels"] for x in kernel.get(what, []) if x["line"] == self.lines[tag]]
        return only


@functools.cache
def facts(name, *words):
    return Facts(HERE / name, *words)


def facts_of_text(text, *words):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "program.cu"
        path.write_text(text)
        return Facts(path, *words)


def shape(launch):
    return launch.get("grid"), launch.get("block"), launch.get("dynamic_shared_bytes")


class Values(unittest.TestCase):
    def test_known_values_follow_cpp(self):
        expected = {
            "unsigned_wraps": 2**32 - 1,
            "division_truncates": -31,
            "shift_keeps_sign": -4,
            "narrowing": -56,
            "mixed_comparison": 0,
            "float_rounds": 2**24,
            "mathematics": 4 + 1024 + 6,
            "min_max": 9 + 3 + 7,
            "size_and_enum": 40,
            "float_argument": struct.unpack("i", struct.pack("f", 0.25))[0],
            "methods": 11 * 100 + 19,
            "pointers": 20 + 6 + 0 + 2,
            "library_structs": 26,
            "swapped": 19,
            "lambda": 12,
            "statics": 11 + 14,
            "recursion": 120,
            "short_loop": 1024,
            "switch_falls_through": 6,
            "forward_goto": 1,
            "branches_agree": 5,
            "error_return": 128,
            "beside_long_loop": 9,
        }
        self.assertEqual({tag: facts("values.cu").number(tag) for tag in expected}, expected)
        self.assertEqual(facts("values.cu").problems, [])

    def test_what_may_differ_is_unknown(self):
        names = """division_by_zero branches_differ returns_differ fallback_return unknown_pointer unknown_index
            variable_length short_circuit unknown_switch carried_through_rounds unknown_break long_loop
            written_elsewhere global_written_elsewhere kept_lambda handler virtual_call bit_field endless_recursion
            backward_goto"""
        tags = names.split()
        self.assertEqual({tag: facts("values.cu").number(tag) for tag in tags}, dict.fromkeys(tags))
        self.assertTrue(all(facts("values.cu").launch(tag)["reached"] for tag in tags))


class Launches(unittest.TestCase):
    def setUp(self):
        self.facts = facts("launches.cu", *H100)

    def test_every_way_to_launch(self):
        for tag, kernel, expected, count in [
            ("chevrons", "_Z5plainPfi", ([4, 2, 3], [8, 4, 1], 512), 5),
            ("by_function", "_Z5plainPfi", ([2, 1, 1], [64, 1, 1], 128), 9),
            ("cooperative", "_Z5otherPfi", ([3, 1, 1], [32, 1, 1], 0), 9),
            ("extended", "_Z5plainPfi", ([8, 1, 1], [128, 1, 1], 0), 7),
            ("extended_c", "_Z5otherPfi", ([8, 1, 1], [128, 1, 1], 0), 9),
            ("device_query", "_Z5otherPfi", ([132, 1, 1], [256, 1, 1], 0), 64),
        ]:
            with self.subTest(tag):
                launch = self.facts.launch(tag)
                self.assertEqual((launch["kernel"], shape(launch)), (kernel, expected))
                self.assertEqual(self.facts.number(tag, 1), count)

    def test_pointers_and_templates_name_their_kernels(self):
        for tag, kernels in [
            ("through_pointer", ["_Z5plainPfi", "_Z5otherPfi"]),
            ("instantiated", ["_Z4wideILi32EEvv", "_Z4wideILi64EEvv"]),
            ("unknown_pointer", [""]),
        ]:
            self.assertEqual([launch.get("kernel", "") for launch in self.facts.launches(tag)], kernels)
        self.assertLessEqual({x["line"] for x in self.facts.all["launches"]}, set(self.facts.lines.values()))
        defined = {kernel["mangled"] for kernel in self.facts.all["kernels"]}
        self.assertLessEqual({x["kernel"] for x in self.facts.all["launches"] if x.get("kernel")}, defined)

    def test_attributes(self):
        for tag, expected in {
            "cooperative": {"cooperative": True},
            "extended": {"cluster": [4, 1, 1], "cooperative": True},
            "extended_c": {},
            "declared_cluster": {"cluster": [2, 1, 1]},
            "before_attributes": {},
            "cache_preference": {"carveout_percent": 100},
            "after_attributes": {"carveout_percent": 30, "max_dynamic_shared_bytes": 70000},
        }.items():
            attributes = self.facts.launch(tag).get("attributes", {})
            self.assertEqual({name: value for name, value in attributes.items() if value}, expected, tag)

    def test_arguments_are_flattened(self):
        def parts(tag):
            argument = self.facts.launch(tag)["arguments"][0]
            sizes = [allocation["bytes"] for allocation in self.facts.all["allocations"]]
            return (
                [(s["offset"], s["size"], s["bits"]) for s in argument.get("scalars", [])],
                [(p["offset"], sizes[p["allocation"]], p["byte_offset"], p["type"]) for p in argument["pointers"]],
            )

        self.assertEqual(parts("chevrons"), ([], [(0, 4096, 64, "float *")]))
        scalars = [(0, 1, ord("v")), (16, 2, 3), (18, 2, 4)]
        self.assertEqual(parts("struct_argument"), (scalars, [(8, 64, 4, "const float *")]))
        self.assertEqual(parts("lambda_argument"), ([(0, 4, 9)], [(8, 4096, 0, "float *")]))

    def test_counts(self):
        def counts(tag):
            return [launch["count"] if launch["count_known"] else None for launch in self.facts.launches(tag)]

        self.assertEqual(counts("repeated"), [3_000_000_000])
        self.assertEqual(counts("listed_blocks"), [2, 1])
        self.assertEqual(counts("with_scratch"), [50])
        self.assertEqual(counts("unknown_trips"), [None])
        self.assertIsNone(self.facts.number("unknown_trips", 1))
        self.assertEqual(counts("unknown_condition"), [None])
        self.assertEqual(counts("after_doubt"), [1])
        self.assertEqual(counts("too_long"), [None])
        self.assertEqual(counts("after_too_long"), [5])
        self.assertEqual(counts("called_through_pointer"), [1000, 1000])

    def test_limits_are_reported(self):
        self.assertEqual(len(self.facts.launches("too_many")), 20000)
        too_many, too_long = self.facts.problems
        self.assertIn(f":{self.facts.lines['too_many']}: only the first 20000", too_many)
        self.assertIn(f":{self.facts.lines['too_long']}: this loop is too long", too_long)

    def test_sites_that_are_not_reached_are_listed(self):
        uncalled, dead = self.facts.launch("never_called"), self.facts.launch("dead")
        self.assertEqual((shape(uncalled), uncalled["unknowns"]), ((None, [96, 1, 1], 0), ["blocks"]))
        self.assertEqual(dead["grid"], [6, 1, 1])
        for launch in uncalled, dead:
            self.assertFalse(launch["reached"] or launch["count_known"])


class Settings(unittest.TestCase):
    def test_defaults_are_named_as_an_assumption(self):
        found = facts("settings.cu")
        self.assertEqual(shape(found.launch("from_arguments")), ([8, 1, 1], [128, 1, 1], 0))
        self.assertEqual(found.launch("from_arguments")["assumptions"], ["the program is run without arguments"])
        self.assertFalse(found.launch("constant").get("assumptions"))

    def test_unknowns_name_the_root_variables(self):
        launch = facts("settings.cu").launch("from_input")
        self.assertEqual((shape(launch), launch["unknowns"]), ((None, [64, 1, 1], 0), ["columns", "rows"]))
        self.assertEqual(launch["arguments"][0]["unknowns"], ["rows"])

    def test_program_arguments(self):
        words = [part for word in ["--block", "64", "--items", "640"] for part in ("--program-arg", word)]
        self.assertEqual(shape(facts("settings.cu", *words).launch("from_arguments")), ([10, 1, 1], [64, 1, 1], 0))

    def test_set(self):
        settings = ["n=4096", "rows=10", "columns=64", "absent=1", "kTile=8"]
        found = facts("settings.cu", *[part for setting in settings for part in ("--set", setting)])
        self.assertEqual(found.launch("from_arguments")["grid"], [32, 1, 1])
        self.assertEqual(found.launch("constant")["grid"], [8, 1, 1])
        self.assertEqual(found.number("halved"), 2048)
        self.assertEqual(found.launch("from_input")["grid"], [10, 1, 1])
        self.assertEqual(found.all["unused_settings"], ["absent"])
        (problem,) = found.problems
        self.assertIn("--set kTile: this constant is also compiled", problem)


class Branches(unittest.TestCase):
    def test_dependences(self):
        expected = {
            "guard": ("if", "threadIdx.x,blockIdx.x,blockDim.x,n", True),
            "uniform_under_guard": ("for", "m", False),
            "starts_at_thread": ("for", "threadIdx.x", True),
            "control_dependence": ("if", "threadIdx.z", True),
            "overwritten": ("if", "m", False),
            "load_per_thread": ("if", "loaded data", True),
            "load_per_block": ("if", "loaded data", False),
            "shared_flag": ("if", "loaded data", False),
            "atomic": ("if", "loaded data", True),
            "call_per_thread": ("if", "threadIdx.x", True),
            "call_uniform": ("if", "n", False),
            "in_callee": ("if", "threadIdx.y", True),
            "return_under_condition": ("if", "threadIdx.y", True),
            "out_parameter": ("if", "threadIdx.y", True),
            "field_per_thread": ("if", "threadIdx.x", True),
            "field_uniform": ("if", "n", False),
            "shuffle": ("if", "threadIdx.x", True),
            "block_vote": ("if", "n", False),
            "carried": ("if", "threadIdx.y", True),
            "left_by_break": ("while", "loaded data", True),
            "assembly": ("switch", "threadIdx.x", True),
            "lambda": ("conditional", "blockIdx.y,m", False),
            "device_only": ("do", "n", False),
            "group_rank": ("if", "threadIdx.x", True),
        }
        branches = {tag: facts("branches.cu").in_kernels("branches", tag) for tag in expected}
        found = {t: (b["kind"], ",".join(b.get("depends_on", [])), b["thread_dependent"]) for t, b in branches.items()}
        self.assertEqual(found, expected)
        self.assertEqual(facts("branches.cu").problems, [])
        guard = branches["guard"]
        self.assertEqual((guard["condition"], guard["end_line"]), ("i < n", guard["line"] + 2))

    def test_kernels_and_barriers(self):
        found = facts("branches.cu")
        flows, barriers = found.all["kernels"]
        self.assertEqual(flows["parameters"][0], {"name": "data", "type": "const int *"})
        self.assertEqual(len(barriers["barriers"]), 2)
        self.assertFalse(found.in_kernels("barriers", "barrier_at_top").get("enclosing_branches"))
        around = found.in_kernels("barriers", "barrier_in_callee")["enclosing_branches"]
        lines = [barriers["branches"][index]["line"] for index in around]
        self.assertEqual(lines, [found.lines["around_barrier"], found.lines["group_rank"]])


class Recordings(unittest.TestCase):
    def test_shapes_are_those_that_ran_on_the_gpu(self):
        for name in "questions", "occupancy", "divergence", "throughput":
            with self.subTest(name):
                recorded = json.loads((ROOT / f"tests/cases/h100/{name}.json").read_text())["launches"]
                found = facts(f"../../cases/{name}.cu")
                self.assertEqual(found.problems, [])
                self.assertEqual(
                    [(x["kernel"], x["grid"], x["block"]) for x in found.all["launches"]],
                    [(x["kernel"]["mangled"], x["grid"], x["block"]) for x in recorded],
                )


class BadInput(unittest.TestCase):
    def test_a_macro_named_like_something_in_clangs_headers_is_no_problem(self):
        found = facts_of_text("__global__ void k() {}\nint main() { k<<<N, 32>>>(); }  // sized", "--", "-DN=7")
        self.assertEqual(found.launch("sized")["grid"], [7, 1, 1])
        self.assertEqual(found.problems, [])

    def test_errors_in_the_source_do_not_hide_other_launches(self):
        found = facts_of_text("""
            struct Broken { Missing member; int size; };
            __global__ void k(int n) { if (undeclared(n)) return; }
            __global__ void takes(Broken) {}
            int main() {
              Broken broken = {1, 2};
              int n = 4;
              undeclared(&n);
              for (Missing x : broken) takes<<<1, 1>>>(broken);
              k<<<WIDTH, 32>>>(n);  // survivor
            }""", "--", "-DWIDTH=3")  # fmt: skip
        self.assertEqual(found.launch("survivor")["grid"], [3, 1, 1])
        self.assertIsNone(found.number("survivor"))
        self.assertIn("program.cu:2: unknown type name 'Missing'", found.problems[0])

    def test_a_missing_header_is_named(self):
        (problem,) = facts_of_text('#include "absent.h"\nAbsent x;\n').problems
        self.assertIn("'absent.h' file not found", problem)

    def test_a_shared_object_with_a_constructor(self):
        found = facts_of_text("""
            struct Tally { __device__ Tally() : count(0) {} int count; };
            template <int N> __global__ void k() {
              __shared__ Tally tally;
              if (tally.count) __syncthreads();  // kept
            }
            template __global__ void k<1>();""")
        self.assertEqual(found.in_kernels("branches", "kept")["depends_on"], ["loaded data"])

    def test_one_pass_gives_the_same_facts_with_or_without_code_for_the_device_alone(self):
        for path in (HERE / "branches.cu", ROOT / "examples/tune.cu"):
            self.assertEqual(Facts(path, "--prefer-one-pass").all, Facts(path).all)

    def test_bad_usage(self):
        source = HERE / "settings.cu"
        for words, message in [
            ([HERE / "absent.cu"], "cannot read"),
            ([source, "--set", "n"], "NAME=VALUE"),
            ([source, "--set", "n=many"], "not a number"),
            ([source, "--device", source], "JSON"),
            ([source, "--arch", "sm_1"], "sm_1"),
            ([source, "--arch"], "needs a value"),
        ]:
            outcome = run(*words)
            self.assertEqual((outcome.returncode, outcome.stdout), (2, ""), words)
            self.assertIn(message, outcome.stderr)


if __name__ == "__main__":
    if not (CUDA / "include/cuda_runtime.h").exists():
        print("skipped: the CUDA toolkit's headers are not installed")
        sys.exit(77)
    unittest.main()
