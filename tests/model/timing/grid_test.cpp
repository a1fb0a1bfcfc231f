// The coarse model of all SMs alone, on blocks written by hand.
#include <catch2/catch.hpp>

#include "model/sample/trace_plan.h"
#include "model/timing/grid/grid_timing.h"
#include "model/timing/grid/spread.h"

namespace warpgauge::test {
namespace {

TEST_CASE("Five blocks on two SMs take three turns", "[grid]") {
  const FluidTotals totals = spread_blocks({2, 1, 1}, 5, [](uint64_t) { return FluidBlock{100, 100}; });
  CHECK(totals.cycles == 300);
  CHECK(totals.active_cycles == 500);
}

TEST_CASE("An SM gives its capacity to its oldest block first", "[grid]") {
  // The first runs at its top rate of 1 and ends at 100. The second has had 0.5 until then, and does its other 50 at 1.
  const FluidTotals totals = spread_blocks({1, 2, 1.5}, 2, [](uint64_t) { return FluidBlock{100, 100}; });
  CHECK(totals.cycles == 150);
  CHECK(totals.block_cycles == 250);
}

TEST_CASE("Two rounds of busy blocks before idle ones give one SM three", "[grid]") {
  const auto block = [](uint64_t index) { return FluidBlock{index < 8 ? 100.0 : 1, index < 8 ? 100.0 : 1}; };
  CHECK(spread_blocks({4, 4, 1}, 16, block).cycles == 301);
  CHECK(plan_trace(16, {808, {{0, 100, 100}, {8, 1, 1}}}, {4, 4}).busiest.blocks == std::vector<uint64_t>{0, 0, 0, 8});
}

TEST_CASE("The waves that are not followed count as if they were", "[grid]") {
  CHECK(spread_blocks({4, 1, 1}, 4001, [](uint64_t) { return FluidBlock{10, 10}; }).cycles == Approx(1001 * 10));
}

// An SM that runs `blocks` blocks of 8 warps, one at a time, for 100 cycles each.
SmTotals sm_after(double blocks) {
  SmTotals sm{.cycles = 100 * blocks, .active_cycles = 100 * blocks, .warp_cycles = 800 * blocks};
  sm.busy_cycles(Resource::l1) = 100 * blocks;
  return sm;
}

TEST_CASE("A last wave of one block leaves the other SMs as its tail", "[grid]") {
  const GridWork work{9000, {{0, 1000, 125}}};
  const GridTiming timing = time_grid({9, 8, 4, 1}, work, {sm_after(3), {}, {}, {100}});
  CHECK(timing.cycles == Approx(300));
  CHECK(timing.untailed_cycles == Approx(900.0 / 4));
  CHECK(timing.warp_cycles == Approx(9 * 800));
  CHECK(timing.tail_warp_cycles == Approx(3 * 800));
}

TEST_CASE("One long block at the end outlasts what even blocks would take", "[grid]") {
  // Seven blocks of 100 cycles and one of 900. The last starts in the second turn; even blocks take two turns of 200.
  std::vector<BlockWork> blocks(8, {0, 1000, 125});
  for (uint64_t k = 0; k < blocks.size(); ++k) blocks[k].first = k;
  blocks[7] = {7, 9000, 1125};
  const GridTiming timing =
      time_grid({8, 8, 4, 1}, {16'000, blocks}, {sm_after(2), {blocks[0], blocks[1]}, {}, {100, 900}});
  CHECK(timing.cycles == Approx(1000));
  CHECK(timing.even_cycles == Approx(400));
}

TEST_CASE("A plan keeps the last wave as full as it is, and a block of each round", "[grid]") {
  // The busiest of 10 SMs gets 101 blocks, 4 at a time, and the budget pays for the least of three waves.
  const TracePlan plan = plan_trace(1001, {1e9, {{0, 1e6, 1e5}}}, {10, 4});
  REQUIRE(plan.busiest.blocks.size() == 2 * 4 + 1);
  CHECK(plan.busiest.steady.repeats == 101 - 9);
  for (size_t k = 0; k < 9; ++k) CHECK(plan.busiest.blocks[k] / 10 == 46 + k);
}

}  // namespace
}  // namespace warpgauge::test
