// Loop sampling against running everything, and what becomes of kernels that cannot simply be run to their end.
#include <catch2/catch.hpp>
#include <set>

#include "model/execute/pipelines.h"
#include "model/predict.h"
#include "tests/model/execute/bench.h"

namespace warpgauge::test {
namespace {

Bench loop_bench(const std::string& kernel, const Target& target, int trips) {
  Bench bench("loops.cu", kernel, target, {1}, {64});
  bench.buffer(std::vector<float>(64)).value(trips);
  return bench;
}

double total(const Execution& done, double OpCounts::* member) {
  double sum = 0;
  for (const OpCounts& counts : done.counts) sum += counts.*member;
  return sum;
}

std::string note_of(const LaunchReport& report, std::string_view id) {
  const auto found = std::ranges::find(report.notes, id, &Note::id);
  return found == report.notes.end() ? "" : found->message;
}

TEST_CASE("A sampled loop counts each instruction as often as one that is run in full", "[loops]") {
  const std::string kernel = GENERATE("counted", "counted_down", "pointer_compared", "wide_counter", "long_strides",
                                      "nested", "per_lane", "with_barriers", "two_in_a_row", "spilled");
  for (const Target& target : architectures()) {
    for (const int trips : {0, 1, 37, 1024, 3001}) {
      INFO(target.name() << ' ' << kernel << ", " << trips << " trips");
      const Bench bench = loop_bench(kernel, target, trips);
      const Execution full = bench.run({}), sampled = bench.run({}, {});
      REQUIRE(full.run.end == BlockRun::End::finished);
      double worst = 0;
      for (size_t pc = 0; pc < full.counts.size(); ++pc) {
        for (const auto member : {&OpCounts::executed, &OpCounts::active_lanes, &OpCounts::requests})
          worst = std::max(worst, std::abs(sampled.counts[pc].*member - full.counts[pc].*member));
      }
      CHECK(worst < 1e-3);
      if (trips > 3000) CHECK(sampled.run.instructions < full.run.instructions / 4);
    }
  }
}

TEST_CASE("A loop whose iterations differ is sampled over its whole range", "[loops]") {
  for (const Target& target : architectures()) {
    INFO(target.name());
    const Bench bench = loop_bench("triangular", target, 3001);
    const Execution full = bench.run({}), sampled = bench.run({}, {});
    CHECK(total(sampled, &OpCounts::executed) == Approx(total(full, &OpCounts::executed)).epsilon(0.01));
    CHECK(sampled.run.instructions < full.run.instructions / 100);
  }
}

TEST_CASE("A block that votes on another block's semaphore goes on without it", "[loops]") {
  for (const Target& target : architectures()) {
    INFO(target.name());
    const Bench waiting = loop_bench("awaits_turn", target, 2);
    const Execution done = waiting.run();
    CHECK(done.run.waited_for_others);
    CHECK(done.buffer<int>(0) == std::vector(64, 3));
    CHECK(predict(waiting.launch, waiting.device).metrics.get(metric::duration));
    CHECK_FALSE(loop_bench("awaits_turn", target, 0).run({}).run.waited_for_others);
    CHECK(loop_bench("counts_votes", target, 9).run().buffer<int>(0) == std::vector(64, 9 * 64));
  }
}

TEST_CASE("The cost of a loop does not grow with its trip count", "[loops]") {
  const std::string kernel = GENERATE("counted", "pointer_compared", "wide_counter", "long_strides", "with_barriers");
  for (const Target& target : architectures()) {
    INFO(target.name() << ' ' << kernel);
    constexpr int kTrips = 30'000'000;
    const Execution done = loop_bench(kernel, target, kTrips).run({}, {});
    CHECK(done.run.instructions < 20'000);
    const int accesses = kernel == "wide_counter" || kernel == "long_strides" ? 2 : 1;
    CHECK(total(done, &OpCounts::requests) == Approx(2.0 * accesses * kTrips).margin(4));
  }
}

TEST_CASE("Spilled data casts no doubt on a spilled counter", "[loops]") {
  const Bench bench = loop_bench("spilled", {90}, 30'000'000);
  REQUIRE(bench.launch.kernel->resources.stack_bytes > 0);
  const LaunchReport report = predict(bench.launch, bench.device);
  CHECK(note_of(report, "invented-data").empty());
  CHECK(report.metrics.get(metric::global_load_requests).value_or(0) == Approx(2.0 * 28 * 30'000'000));
}

TEST_CASE("A search of what other blocks would have written ends", "[loops]") {
  const Bench bench = loop_bench("looks_back", {90}, 1 << 20);
  const LaunchReport report = predict(bench.launch, bench.device);
  CHECK_FALSE(note_of(report, "waits-for-blocks").empty());
  CHECK(report.metrics.get(metric::global_load_requests).value_or(100) < 20);
}

TEST_CASE("A kernel that never ends hits the budget, and one that hangs is found out", "[loops]") {
  const auto [kernel, note] = GENERATE(std::pair{"endless", "budget"}, std::pair{"hangs_at_barrier", "deadlock"});
  const Bench bench = loop_bench(kernel, {90}, 3);
  const LaunchReport report = predict(bench.launch, bench.device);
  CHECK_THAT(note_of(report, note), Catch::Contains("line "));
  CHECK(report.confidence == Confidence::low);
  CHECK(report.metrics.find(metric::instructions) == nullptr);
}

TEST_CASE("An unknown opcode is named and lowers the confidence", "[loops]") {
  Bench bench = loop_bench("counted", {90}, 100);
  const LaunchReport before = predict(bench.launch, bench.device);
  CHECK(before.confidence == Confidence::high);

  auto kernel = std::make_shared<Kernel>(*bench.launch.kernel);
  for (Instruction& instruction : kernel->code) {
    if (instruction.opcode == "FADD") instruction.opcode = "FNOVEL";
  }
  bench.launch.kernel = kernel;
  const LaunchReport after = predict(bench.launch, bench.device);
  CHECK_THAT(note_of(after, "unknown-opcode"), Catch::Contains("FNOVEL") && Catch::Contains("no result reaches"));
  CHECK(after.confidence == Confidence::low);
  CHECK(after.metrics.get(metric::instructions) == before.metrics.get(metric::instructions));
}

TEST_CASE("A counter gives a block tiles of every size", "[loops]") {
  BlockState block;
  lead_cluster(block, {132}, {});
  std::set<uint64_t> sizes;
  for (int round = 0; round < 4; ++round) sizes.insert(next_ticket(block, 0) % 4);
  CHECK(sizes.size() == 4);
}

TEST_CASE("Hopper's producer and consumer warps hand over every tile in order", "[loops]") {
  const int tiles = GENERATE(1, 7, 500);
  Bench bench("hopper.cu", "pipeline", {90}, {1}, {256});
  bench.buffer(std::vector<uint32_t>(256)).value(tiles).value(std::array<uint8_t, 128>{});
  const Execution done = bench.run();
  CHECK(done.unknown.empty());
  CHECK(done.run.end == BlockRun::End::finished);
  CHECK_FALSE(done.run.waited_for_others);
  uint32_t order = 0;
  for (int tile = 0; tile < tiles; ++tile) order = order * 3 + tile;
  const auto out = done.buffer<uint32_t>(0);
  CHECK(std::count(out.begin(), out.begin() + 128, order) == 128);

  const LaunchReport report = predict(bench.launch, bench.device);
  CHECK(report.metrics.get(metric::instructions).value_or(0) == Approx(total(done, &OpCounts::executed)).epsilon(0.01));
  CHECK_THAT(note_of(report, "not-timed"), Catch::Contains("tensor map") && Catch::Contains("--tensor-map"));
}

}  // namespace
}  // namespace warpgauge::test
