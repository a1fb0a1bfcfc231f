#include "model/timing/sm/sm_share.h"

#include <algorithm>

namespace warpgauge {
namespace {

// The blocks that were left out would have run in the steady state, between the marks. So what grew between those is
// added again, in the ratio of their instructions to the instructions between the marks.
SmTotals run_take(const SmSetup& setup, const Take& take, const SteadyState& steady) {
  SmRun run = run_sm(setup, take.blocks, steady.marked);
  // A what-if may have left fewer steps than were traced.
  const double per_step = take.traced / run.totals.instructions;
  const double between_marks = per_step * (run.marks[1].instructions - run.marks[0].instructions);
  const double per_block = take.traced / static_cast<double>(take.blocks.size()), left_out = steady.repeats * per_block;
  if (between_marks > 0) {
    // Where a wave ends all at once, the marks may enclose only the burst of starts that follows. What they lack of a
    // period is then taken to be like the time before them.
    constexpr double kNearlyAll = 0.7;
    const double period = static_cast<double>(steady.marked[1] - steady.marked[0]) * per_block;
    const double seen = run.marks[0].instructions > 0 ? std::min(between_marks / period / kNearlyAll, 1.0) : 1;
    run.totals.extrapolate(run.marks[0], run.marks[1], seen * left_out / between_marks);
    if (seen < 1) {
      const SmTotals start{.stalls = std::vector<StallCycles>(run.totals.stalls.size())};
      run.totals.extrapolate(start, run.marks[0], (1 - seen) * left_out / (per_step * run.marks[0].instructions));
    }
  }
  run.totals.instructions *= per_step;
  return std::move(run.totals);
}

// No growth of its ops makes the SM quicker than its issue slots, its pipes or its L1 allow. A pipe's work grows with
// the ops that use it. Of L1's, only the least that each access takes is sure to.
double least_cycles_when_grown(const SmSetup& setup, const SmLoad& load, const SmTotals& totals) {
  decltype(totals.busy) issued{}, grown{};
  for (size_t pc = 0; pc < totals.stalls.size(); ++pc) {
    const double count = totals.stalls[pc][static_cast<size_t>(Stall::selected)];
    const auto resource = static_cast<size_t>(setup.costs[pc].resource);
    issued[resource] += count;
    grown[resource] += count * load.op_growth[pc];
  }
  const double an_access = std::min(setup.timing.l1_interval, setup.timing.shared_interval);
  double least = std::max(totals.busy_cycles(Resource::issue) / setup.sub_cores,
                          an_access * grown[static_cast<size_t>(Resource::l1)]);
  for (size_t k = 0; k <= static_cast<size_t>(Resource::uniform); ++k) {
    if (issued[k] > 0 && k != static_cast<size_t>(Resource::issue))
      least = std::max(least, totals.busy[k] / setup.sub_cores * grown[k] / issued[k]);
  }
  return least;
}

// Loops grow, but the kernel's start and end do not. So the time grows as the cycles that warps spend at each op do.
void lengthen(const SmSetup& setup, const SmLoad& load, SmTotals& totals) {
  totals.scale(load.take.full / load.take.traced);
  if (load.op_growth.empty()) return;
  const double before = sum(totals.all_stalls()), least = least_cycles_when_grown(setup, load, totals) / totals.cycles;
  for (size_t pc = 0; pc < totals.stalls.size(); ++pc) {
    for (double& cycles : totals.stalls[pc]) cycles *= load.op_growth[pc];
  }
  totals.stretch(std::max(sum(totals.all_stalls()) / before, least));
}

}  // namespace

// Each total is taken to be a line in the number of instructions: a fixed part for the kernel's start and end, and a
// part for its loops. Two takes give the line. With one, the ops of the loops are told from the others.
SmTotals run_load(const SmSetup& setup, const SmLoad& load) {
  const Take& take = load.take;
  SmTotals totals = run_take(setup, take, load.steady);
  if (load.shorter) {
    totals.extrapolate(run_take(setup, *load.shorter, load.steady), SmTotals(totals),
                       (take.full - take.traced) / (take.traced - load.shorter->traced));
  } else {
    lengthen(setup, load, totals);
  }
  // A few waves may not fill the queues to memory, which hide a backlog until then.
  const double needed = std::max(
      {totals.busy_cycles(Resource::atomics), totals.busy_cycles(Resource::l2), totals.busy_cycles(Resource::dram)});
  if (load.steady.repeats > 0 && needed > totals.drained_cycles)
    totals.stretch(1 + (needed - totals.drained_cycles) / totals.cycles);
  return totals;
}

}  // namespace warpgauge
