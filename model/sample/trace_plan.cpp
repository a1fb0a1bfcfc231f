#include "model/sample/trace_plan.h"

#include <algorithm>

#include "model/trace/first_wave.h"

namespace warpgauge {
namespace {

// Warp instructions that the detailed SM may run for a launch: about 30 ms.
constexpr double kSmBudget = 240'000;
// A start, a steady state and an end take three waves.
constexpr uint64_t kLeastWaves = 3, kMostWaves = 12;

// In a grid of one wave, an SM may get far more than its share, and then it ends the launch.
void prefer_overloaded_sm(uint64_t blocks, const GridWork& work, uint64_t sms, std::vector<uint64_t>& chosen) {
  constexpr double kFarMore = 1.25;
  double most = kFarMore * work.instructions / static_cast<double>(blocks) * static_cast<double>(chosen.size());
  for (uint64_t sm = 0; sm < sms; ++sm) {
    std::vector<uint64_t> dealt;
    double total = 0;
    for (uint64_t turn = sm; turn < blocks; turn += sms) {
      const BlockWork& block = work.of(dealt_at(turn, sms, blocks));
      dealt.push_back(block.probed);
      total += block.total;
    }
    if (total > most) most = total, chosen = std::move(dealt);
  }
}

LoadPlan plan_busiest(uint64_t blocks, const GridWork& work, Dealing dealing) {
  const uint64_t wave = dealing.blocks_per_sm, sms = dealing.sms, own = ceil_div(blocks, sms);
  const auto affordable = static_cast<uint64_t>(kSmBudget / (work.instructions / static_cast<double>(blocks)));
  const uint64_t waves = std::clamp(affordable / wave, kLeastWaves, kMostWaves);
  // Only whole waves are left out, so the last one is as full as it really is.
  const uint64_t count = own <= waves * wave ? own : (waves - 1) * wave + 1 + (own - 1) % wave;
  LoadPlan plan{.budget = kSmBudget};
  for (uint64_t k = 0; k < count; ++k) {
    if (work.even()) {
      // Those that one SM would really get, from the middle of the grid: one of each round of `sms` blocks. The first
      // wave is dealt in order, and later blocks go to whichever SM is free.
      const uint64_t round = ((own - count) / 2 + k) * sms;
      plan.blocks.push_back(round + (sms / 2 + (k < wave ? 0 : scramble(k))) % std::min(sms, blocks - round));
    } else {
      // One from each of `count` equal shares of the grid.
      plan.blocks.push_back(blocks / count * k + blocks % count * k / count + scramble(k + 1) % (blocks / count));
    }
  }
  if (!work.even() && own <= wave) prefer_overloaded_sm(blocks, work, sms, plan.blocks);
  if (work.even() && count < own)
    plan.steady = {{wave * (waves > 4 ? 2 : 1), wave * (waves - 1)}, static_cast<double>(own - count)};
  return plan;
}

}  // namespace

TracePlan plan_trace(uint64_t blocks, const GridWork& work, Dealing dealing, bool persistent) {
  constexpr double kAloneBudget = kSmBudget / 8;
  TracePlan plan{plan_busiest(blocks, work, dealing)};
  const auto& chosen = plan.busiest.blocks;
  const auto own = ceil_div<uint64_t>(blocks, dealing.sms);
  // With a block to an SM, the heaviest ends the launch. A nearly empty one would say little of what an SM can do.
  if (own == 1 && (persistent || !work.even()))
    plan.busiest.blocks = {std::ranges::max(work.blocks, {}, &BlockWork::total).probed};
  if (persistent && own == 1) return plan;
  if (!work.even()) {
    const auto [lightest, heaviest] = std::ranges::minmax(work.blocks, {}, &BlockWork::longest_warp);
    plan.alone.push_back({{lightest.probed}, kAloneBudget});
    if (heaviest.longest_warp > lightest.longest_warp) plan.alone.push_back({{heaviest.probed}, kAloneBudget});
  } else if (own > 1) {
    plan.alone.push_back({{chosen[0]}, kAloneBudget});
    plan.some_have_less = blocks % dealing.sms != 0 && own <= kLeastWaves * dealing.blocks_per_sm;
  }
  return plan;
}

}  // namespace warpgauge
