// The whole timing model, on compiled kernels, against what the device's constants imply, and its answers to "what if".
// How close it comes to real cards is scored in tests/accuracy.
#include <catch2/catch.hpp>
#include <numeric>

#include "model/predictor.h"
#include "tests/model/execute/bench.h"

namespace warpgauge::test {
namespace {

constexpr uint32_t kSms = 132;

Bench timed(const std::string& kernel, uint32_t grid, uint32_t block, int n = 0) {
  Bench bench("timing.cu", kernel, {90}, {grid}, {block});
  bench.device = *builtin_device("h100");
  for (const uint64_t address : {uint64_t{1} << 40, uint64_t{2} << 40}) {
    bench.launch.memory.buffers.push_back({.address = address});
    bench.value(address);
  }
  return bench.value(n);
}

LaunchReport report_of(const Bench& bench, const WhatIfs& what_ifs = {}) {
  return predict(bench.launch, bench.device, what_ifs);
}

double duration(const Bench& bench, const WhatIfs& what_ifs = {}) {
  return report_of(bench, what_ifs).metrics.get(metric::duration).value();
}

double loss(const LaunchReport& report, std::string_view cause) {
  const auto found = std::ranges::find(report.occupancy.losses, cause, &Part::cause);
  REQUIRE(found != report.occupancy.losses.end());
  return found->amount;
}

// The speed-up from doing without a cause.
double gain(const Bench& bench, const WhatIf& change) { return duration(bench) / duration(bench, {change}); }

TEST_CASE("What is stored after a very long loop still reaches DRAM", "[timing]") {
  const double bytes = 4.0 * 1024 * (1 << 18);
  CHECK(report_of(timed("store_after_search", 1 << 18, 1024, 3000)).metrics.get(metric::dram_write).value() ==
        Approx(bytes).epsilon(0.05));
}

TEST_CASE("A nearly empty block on another SM does not slow a launch", "[timing]") {
  CHECK(duration(timed("chase_below", 2, 1024, 1025)) ==
        Approx(duration(timed("chase_below", 1, 1024, 1024))).epsilon(0.25));
}

TEST_CASE("A copy takes as long as DRAM needs, and follows the device file", "[timing]") {
  Bench bench = timed("copy_vectors", 1 << 18, 256);
  const double bytes = 2.0 * 16 * 256 * (1 << 18), before = duration(bench);
  CHECK(report_of(bench).bound->resource == "dram");
  CHECK(before == Approx(bytes / bench.device.timing.dram_copy_gbps / 1000).epsilon(0.1));
  CHECK(*report_of(bench).metrics.get(metric::dram_read) == Approx(bytes / 2).epsilon(0.02));
  CHECK(duration(bench, {what_if::Clock{1700}}) == Approx(before).epsilon(0.05));
  bench.device.timing.dram_copy_gbps /= 2;
  bench.device.timing.dram_read_gbps /= 2;
  CHECK(duration(bench) == Approx(2 * before).epsilon(0.1));
}

TEST_CASE("Arithmetic takes as long as its pipe needs, however many the trips", "[timing]") {
  const int trips = GENERATE(4096, 4'096'000);
  const Bench singles = timed("singles", 8 * kSms, 256, trips), doubles = timed("doubles", 8 * kSms, 256, trips);
  const Timing& timing = singles.device.timing;
  const double warps_of_a_sub_core = 16, operations = 4.0 * trips * warps_of_a_sub_core;
  CHECK(duration(singles) == Approx(operations * timing.fp32_interval / timing.sm_clock_mhz).epsilon(0.12));
  CHECK(duration(doubles) == Approx(operations * timing.fp64_interval / timing.sm_clock_mhz).epsilon(0.12));
  CHECK(report_of(doubles).bound->resource == "fp64-pipe");
  CHECK(duration(singles, {what_if::Clock{timing.sm_clock_mhz / 2}}) == Approx(2 * duration(singles)).epsilon(0.02));
}

TEST_CASE("One load at a time waits for DRAM, or for L2 if the caches are warm", "[timing]") {
  const Bench bench = timed("waits_for_dram", 1, 32, 1000);
  const Timing& timing = bench.device.timing;
  const LaunchReport report = report_of(bench);
  CHECK(duration(bench) == Approx(1000 * timing.dram_latency / timing.sm_clock_mhz).epsilon(0.1));
  CHECK(duration(bench, {what_if::WarmCaches{}}) ==
        Approx(1000 * timing.l2_latency / timing.sm_clock_mhz).epsilon(0.15));
  CHECK(report.bound->resource == "latency");
  REQUIRE_FALSE(report.lines.empty());
  CHECK(report.lines[0].stalls[0].cause == "long_scoreboard");
  CHECK(report.lines[0].share > 90);
}

TEST_CASE("Blocks that do nothing cost their dispatch, or only the launch", "[timing]") {
  const Bench many = timed("nothing", 1'000'000, 32);
  CHECK(duration(many) == Approx(1e6 * many.device.timing.block_dispatch_ns / 1000).epsilon(0.05));
  CHECK(report_of(many).bound->resource == "block-dispatch");
  CHECK(gain(many, what_if::FreeDispatch{}) > 3);
  CHECK(report_of(timed("nothing", 1, 32)).bound->resource == "launch-overhead");
}

TEST_CASE("A stencil whose first and last blocks return at once reads its input once", "[timing]") {
  const double bytes = 4.0 * 256 * 100'000;
  const LaunchReport report = report_of(timed("flat_stencil", 100'000, 256, 4000));
  CHECK(*report.metrics.get(metric::dram_read) == Approx(bytes).epsilon(0.1));
}

TEST_CASE("Many blocks of scattered sizes take as long as their work needs", "[timing]") {
  for (const uint32_t block : {128, 256, 448}) {
    const LaunchReport report = report_of(timed("ragged_blocks", 40'000, block, 512));
    CHECK(*report.metrics.get(metric::duration) == Approx(1.1 * report.bound->limits[0].amount).epsilon(0.15));
  }
}

TEST_CASE("Atomics on one address take turns", "[timing]") {
  const Bench bench = timed("one_counter", 4096, 256);
  const Timing& timing = bench.device.timing;
  CHECK(report_of(bench).bound->resource == "atomics");
  CHECK(duration(bench) == Approx(4096 * 256 * timing.atomic_float_interval / timing.sm_clock_mhz).epsilon(0.1));
}

TEST_CASE("Atomics take turns even if too few blocks are replayed to fill the queues", "[timing]") {
  const Bench bench = timed("one_sum_a_block", 80'000, 128);
  const Timing& timing = bench.device.timing;
  CHECK(duration(bench) == Approx(80'000 * timing.atomic_float_interval / timing.sm_clock_mhz).epsilon(0.1));
}

TEST_CASE("Many blocks that walk a constant table in pairs of words slow each other", "[timing]") {
  // SM cycles for each warp and line. An H200 takes 248, 2.6 and 9.3.
  const auto cycles = [](const char* kernel, uint32_t blocks_an_sm, uint32_t block, int words) {
    const Bench bench = timed(kernel, kSms * blocks_an_sm, block, words);
    return duration(bench) * bench.device.timing.sm_clock_mhz / (blocks_an_sm * block / 32.0 * words / 16);
  };
  CHECK(cycles("walk_in_pairs", 128, 64, 1024) == Approx(248).epsilon(0.15));
  CHECK(cycles("walk_in_lines", 128, 64, 4096) == Approx(2.6).epsilon(0.3));
  CHECK(cycles("walk_in_pairs", 1, 1024, 4096) == Approx(9.3).epsilon(0.3));
}

TEST_CASE("Strips that lie side by side, and a table in constant use, are read from DRAM once", "[timing]") {
  const auto read = [](const Bench& bench) { return report_of(bench).metrics.get(metric::dram_read).value(); };
  for (const uint32_t grid : {1024, 1026})
    CHECK(read(timed("narrow_strips", grid, 256, 8192)) == Approx(16.0 * 8192 * grid).epsilon(0.05));
  CHECK(read(timed("hot_table", 16 * kSms, 256, 17'200'000)) == Approx(1 << 20).epsilon(0.1));
}

TEST_CASE("Idle blocks in the middle of a grid do not hide the others' traffic", "[timing]") {
  const Metrics metrics = report_of(timed("copy_in_half", 8192, 256, 1 << 26)).metrics;
  CHECK(*metrics.get(metric::dram_read) == Approx(4.0 * (1 << 26)).epsilon(0.05));
  CHECK(*metrics.get(metric::dram_write) == Approx(4.0 * (1 << 26)).epsilon(0.1));
}

TEST_CASE("Blocks that compute less than the middle one still write as much", "[timing]") {
  const Metrics metrics = report_of(timed("busy_in_the_middle", 1 << 18, 256, 200)).metrics;
  CHECK(*metrics.get(metric::dram_write) == Approx(4.0 * (1 << 26)).epsilon(0.1));
}

TEST_CASE("A first wave that ends all at once does not stand for the later ones", "[timing]") {
  CHECK(*report_of(timed("convoy", 25'600, 64, 100)).metrics.get(metric::achieved_occupancy) > 80);
}

TEST_CASE("Lost occupancy goes to the right cause", "[timing]") {
  const auto worst = [](const Bench& bench) {
    return std::ranges::max(report_of(bench).occupancy.losses, {}, &Part::amount).cause;
  };
  CHECK(worst(timed("singles", 16, 256, 4096)) == "small-grid");
  CHECK(worst(timed("singles", 64 * kSms, 32, 4096)) == "resource-limit");
  CHECK(worst(timed("one_long_block", 8 * kSms, 256, 1024)) == "uneven-blocks");
  CHECK(worst(timed("nothing", 1'000'000, 128)) == "block-turnover");
  CHECK(loss(report_of(timed("one_long_warp", 64 * kSms, 256, 256)), "uneven-warps") > 15);
  CHECK(loss(report_of(timed("singles", 2 * kSms + 1, 1024, 4096)), "tail") > 25);
}

TEST_CASE("Doing without a cause gains time only where the launch has it", "[timing]") {
  const Bench sound = timed("singles", 32 * kSms, 256, 1024);
  const std::vector<std::tuple<WhatIf, Bench, double, double>> cases{
      {what_if::Coalesced{}, timed("strided", 1 << 14, 256, 32), 4, 32},
      {what_if::NoBankConflicts{}, timed("banks", 8 * kSms, 256, 32), 10, 32},
      {what_if::NoLocalMemory{}, timed("indexed_array", 32 * kSms, 256, 64), 1.3, 32},
      {what_if::NoDivergence{}, timed("every_other_lane", 32 * kSms, 256, 1024), 1.6, 2.1},
      {what_if::EvenWarps{}, timed("one_long_warp", kSms, 256, 1024), 2, 16},
      {what_if::EvenBlocks{}, timed("one_long_block", 8 * kSms, 256, 1024), 4, 64},
      {what_if::NoTail{}, timed("singles", 2 * kSms + 1, 1024, 4096), 1.3, 1.6}};
  for (const auto& [cause, bench, least, most] : cases) {
    INFO(bench.launch.kernel->mangled);
    CHECK(gain(bench, cause) > least);
    CHECK(gain(bench, cause) < most);
    CHECK(gain(sound, cause) == Approx(1).margin(0.04));
  }
  CHECK(duration(timed("banks", 8 * kSms, 256, 32), {what_if::NoBankConflicts{}}) ==
        Approx(duration(timed("banks", 8 * kSms, 256, 1))).epsilon(0.02));
}

TEST_CASE("A measured quantity stands in for the model's own", "[timing]") {
  const Bench arithmetic = timed("singles", 8 * kSms, 256, 8192), copy = timed("copy_vectors", 1 << 16, 256);
  const double instructions = *report_of(arithmetic).metrics.get(metric::instructions);
  CHECK(duration(arithmetic, {what_if::Instructions{3 * instructions}}) ==
        Approx(3 * duration(arithmetic)).epsilon(0.02));
  const double bytes = *report_of(copy).metrics.get(metric::dram_read);
  CHECK(duration(copy, {what_if::DramReads{3 * bytes}}) == Approx(2 * duration(copy)).epsilon(0.12));
}

TEST_CASE("A second GPU replays the first one's trace, and gets what it would alone", "[timing]") {
  const Bench bench = timed("strided", 1 << 14, 256, 32);
  Predictor first(bench.launch, bench.device);
  const std::string on_first = to_json_text(first.predict({}));
  Device smaller = *builtin_device("h200");
  smaller.limits.sm_count = 100;
  smaller.limits.gpc_sizes.clear();
  for (const Device& device : {*builtin_device("h200"), smaller}) {
    Predictor second(bench.launch, device, &first);
    CHECK(second.shares_trace_with(first));
    CHECK(to_json_text(second.predict({})) == to_json_text(predict(bench.launch, device)));
    CHECK(to_json_text(second.predict({})) != on_first);
  }
  const Device older = *builtin_device("a100");
  Launch other = bench.launch;
  other.arguments.back().bytes[0] = 1;
  CHECK_FALSE(Predictor(bench.launch, older, &first).shares_trace_with(first));
  CHECK_FALSE(Predictor(other, bench.device, &first).shares_trace_with(first));
}

TEST_CASE("A what-if leaves the trace as it was", "[timing]") {
  const Bench bench = timed("indexed_array", 4 * kSms, 256, 64);
  Predictor predictor(bench.launch, bench.device);
  const double before = predictor.duration({});
  CHECK(predictor.duration({what_if::NoLocalMemory{}, what_if::Coalesced{}, what_if::NoDivergence{}}) < before);
  CHECK(predictor.duration({}) == before);
}

TEST_CASE("For any shape, causes explain the lost occupancy and metrics keep within their bounds",
          "[timing][property]") {
  const auto kernels =
      std::to_array<std::string>({"nothing", "copy_vectors", "doubles", "waits_for_dram", "one_counter", "strided",
                                  "banks", "every_other_lane", "one_long_block"});
  uint64_t draws = 0;
  const auto up_to = [&](uint32_t most) { return static_cast<uint32_t>(1 + scramble(++draws) % most); };
  for (size_t round = 0; round < 8 * kernels.size(); ++round) {
    const uint32_t grid = up_to(1U << up_to(20)), block = up_to(1024), n = up_to(100);
    const Bench bench = timed(kernels[round % kernels.size()], grid, block, static_cast<int>(n));
    INFO(fmt::format("{}<<<{}, {}>>>({})", bench.launch.kernel->mangled, grid, block, n));
    const WhatIfs caches = round % 2 == 0 ? WhatIfs{what_if::WarmCaches{}} : WhatIfs{};
    const LaunchReport report = report_of(bench, caches);
    const auto value = [&](const Metric& metric) { return report.metrics.get(metric).value(); };
    CHECK(loss(report, "unexplained") < 3);
    double lost = 0;
    for (const Part& part : report.occupancy.losses) lost += part.amount;
    for (const auto& [name, reading] : report.metrics) {
      INFO(name);
      CHECK((std::isfinite(reading.value) && reading.value >= 0));
      if (reading.range) CHECK((reading.range->low <= reading.value && reading.value <= reading.range->high));
    }
    CHECK(lost + value(metric::elapsed_occupancy) == Approx(100).margin(0.01));
    CHECK(value(metric::achieved_occupancy) <= value(metric::theoretical_occupancy));
    CHECK(value(metric::ipc) <= bench.device.limits.sub_cores);
    CHECK(report.bound->duration_at_limit <= value(metric::duration) * 1.001);
    CHECK(to_json_text(report) == to_json_text(report_of(bench, caches)));
  }
}

}  // namespace
}  // namespace warpgauge::test
