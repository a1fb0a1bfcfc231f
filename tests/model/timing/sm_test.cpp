// The detailed SM alone, on traces written by hand.
#include <catch2/catch.hpp>

#include "model/timing/sm/sm_share.h"
#include "tests/model/timing/by_hand.h"

namespace warpgauge::test {
namespace {

// The ops of every test's kernel.
enum : uint32_t { kDependentAdd, kFreeAdd, kRoot, kUsesRoot, kBarrier, kKeepsOperands, kReusesThem };

// Three sources in one bank.
Instruction multiply_add(bool reuse) {
  Instruction instruction{.opcode = "FFMA"};
  for (const int index : {2, 4, 6})
    instruction.operands.push_back({.kind = Operand::Kind::reg, .reuse = reuse, .index = index});
  return instruction;
}

struct Rig {
  Rig() {
    device.timing.l2_latency = 0;  // So that the first instruction is there at once.
    const std::vector<Instruction> code{{.opcode = "FADD", .control = {.stall = 4}},
                                        {.opcode = "IADD3"},
                                        {.opcode = "MUFU", .control = {.write_scoreboard = 0}},
                                        {.opcode = "FADD", .control = {.wait_mask = 1}},
                                        {.opcode = "BAR"},
                                        multiply_add(true),
                                        multiply_add(false)};
    const std::vector<TracedOp> ops{{Pipe::fp32},    {Pipe::alu},  {Pipe::sfu}, {Pipe::fp32},
                                    {Pipe::control}, {Pipe::fp32}, {Pipe::fp32}};
    costs = op_costs(code, ops, device.timing);
  }

  SmSetup setup(int resident) const { return {device.timing, costs, traffic, 4, 16, resident, resident, 1 << 16, 1}; }
  SmTotals run(const std::vector<SharedBlock>& blocks, int resident = 1) const {
    return run_sm(setup(resident), blocks, SteadyState{}.marked).totals;
  }

  Device device = round_device();
  std::vector<OpCost> costs;
  Traffic traffic;
};

WarpTrace repeated(const std::vector<uint32_t>& ops, int times, WarpTrace warp = {}) {
  while (times-- > 0) warp.steps.insert(warp.steps.end(), ops.begin(), ops.end());
  return warp;
}

SharedBlock block_with(std::vector<WarpTrace> warps) {
  return std::make_shared<BlockTrace>(BlockTrace{.warps = std::move(warps)});
}

// What one more repeat costs, so that the start and the end cancel.
double cycles_a_repeat(const std::vector<uint32_t>& ops, int warps) {
  const auto cycles = [&](int times) {
    return Rig().run({block_with(std::vector(warps, repeated(ops, times)))}).cycles;
  };
  return (cycles(200) - cycles(100)) / 100;
}

TEST_CASE("A warp waits out its stall count, unless others fill the gap", "[sm]") {
  CHECK(cycles_a_repeat({kDependentAdd}, 1) == 4);
  CHECK(cycles_a_repeat({kDependentAdd}, 16) == 4);  // Four warps of a sub-core fill the four cycles.
  CHECK(cycles_a_repeat({kDependentAdd}, 32) == 8);  // Eight need a cycle each.
}

TEST_CASE("A pipe takes an instruction an interval", "[sm]") {
  CHECK(cycles_a_repeat({kFreeAdd}, 12) == 3 * 2);  // Three warps a sub-core, two cycles each.
}

TEST_CASE("A scheduler stays with a warp whose operands it holds", "[sm]") {
  // For each of a sub-core's two warps, the bank gives three registers once.
  CHECK(cycles_a_repeat({kKeepsOperands, kReusesThem}, 8) == 2 * 3);
}

TEST_CASE("A result is waited for on its scoreboard, and the wait is named", "[sm]") {
  // The root's latency of 20, and a cycle to issue its user.
  CHECK(cycles_a_repeat({kRoot, kUsesRoot}, 1) == 21);
  const SmTotals totals = Rig().run({block_with({repeated({kRoot, kUsesRoot}, 100)})});
  CHECK(totals.stalls[kUsesRoot][static_cast<size_t>(Stall::short_scoreboard)] == 100 * 19);
}

TEST_CASE("A named barrier holds only the warps that it names", "[sm]") {
  const auto cycles = [](Sync::Kind kind, uint32_t threads) {
    WarpTrace early = repeated({kDependentAdd}, 100, repeated({kBarrier}, 1));
    early.syncs = {{kBarrier, kind, 1, threads}};
    return Rig().run({block_with({early, early, repeated({kDependentAdd}, 100)})}).cycles;
  };
  // The third warp ends after 99 stalls of 4 cycles. Only a barrier of the whole block waits for that.
  CHECK(cycles(Sync::Kind::block_barrier, 0) - cycles(Sync::Kind::named_barrier, 64) == 99 * 4);
}

TEST_CASE("An SM counts arrivals at a barrier one at a time", "[sm]") {
  const auto cycles_a_barrier = [](int warps) {
    const auto cycles = [&](int times) {
      WarpTrace warp = repeated({kBarrier, kDependentAdd}, times);
      warp.syncs.assign(times, {kBarrier, Sync::Kind::block_barrier});
      return Rig().run({block_with(std::vector(warps, warp))}).cycles;
    };
    return (cycles(200) - cycles(100)) / 100;
  };
  // Two cycles for each further warp, and each sub-core has four more additions to issue before the first arrives.
  CHECK(cycles_a_barrier(32) - cycles_a_barrier(16) == 16 * 2 + 4);
}

TEST_CASE("A barrier whose partner's trace was cut short still opens", "[sm]") {
  WarpTrace waiter = repeated({kBarrier, kFreeAdd}, 1);
  waiter.syncs = {{kBarrier, Sync::Kind::named_barrier, 1, 64}};
  CHECK(Rig().run({block_with({waiter, repeated({kFreeAdd}, 1)})}).instructions == 3);
}

TEST_CASE("Empty slots are put down to early warps, turnover or the tail", "[sm]") {
  const SharedBlock uneven = block_with({repeated({kDependentAdd}, 101), repeated({kDependentAdd}, 1)});
  const SmTotals two = Rig().run({uneven, uneven});
  CHECK(two.held_warp_cycles == 2 * 400);    // In each block, one warp ends 100 stalls before the other.
  CHECK(two.vacant_warp_cycles == 2 * 100);  // Two slots wait once for the refill.
  CHECK(two.tail_warp_cycles == 0);
  const SmTotals half_full = Rig().run({uneven}, 2);
  CHECK(half_full.tail_warp_cycles == 2 * half_full.cycles);
}

TEST_CASE("With one length, waits that do not grow make no loop quicker than its pipe", "[sm]") {
  // Each of a sub-core's two warps starts with a chain, and then has 100 steps of the 2-cycle pipe that stand for 1000.
  const std::vector warps(8, repeated({kFreeAdd}, 100, repeated({kDependentAdd}, 100)));
  SmLoad load{.take = {{block_with(warps)}, {}, 8 * 200, 8 * 1000}};
  const Rig rig;
  load.op_growth.resize(rig.costs.size());
  load.op_growth[kFreeAdd] = 2;
  CHECK(run_load(rig.setup(1), load).cycles >= 2 * 1000 * 2 - 1);
}

TEST_CASE("Two lengths of a loop give its time at any length", "[sm]") {
  const auto take = [](int times) {
    return Take{{block_with({repeated({kDependentAdd}, times)})}, {}, 1.0 * times, 5000};
  };
  const Rig rig;
  CHECK(run_load(rig.setup(1), {take(200), take(100)}).cycles == rig.run(take(5000).blocks).cycles);
}

TEST_CASE("The steady state stands for the blocks that are left out", "[sm]") {
  const SharedBlock block = block_with({repeated({kDependentAdd}, 50)});
  const Rig rig;
  const SmLoad load{{std::vector(4, block), {}, 200, 200}, std::nullopt, {{1, 3}, 16}};
  CHECK(run_load(rig.setup(1), load).cycles == Approx(rig.run(std::vector(20, block)).cycles));
}

}  // namespace
}  // namespace warpgauge::test
