// What happens when a warp issues an instruction: the units that it occupies, when its results come, and how the cycles
// until the warp's next instruction are named.
#pragma once

#include "model/timing/sm/code_cache.h"
#include "model/timing/sm/constant_cache.h"
#include "model/timing/sm/sm.h"
#include "model/timing/sm/sub_core.h"

namespace warpgauge {

class IssueStage {
 public:
  IssueStage(const SmSetup& setup, std::vector<SubCore>& sub_cores, SmTotals& totals);

  /// Readies a new warp's first instruction.
  void start(ResidentWarp& warp, Cycle now);
  /// Returns when the warp will have ended if that was its last instruction, or else kNever.
  Cycle issue(ResidentWarp& warp, Cycle now);

  /// Lets some warp of the block go on that would wait for ever. Returns whether there was one.
  bool unblock(ResidentBlock& block, Cycle now);
  double drained_at() const { return memory_.drained_at(); }

 private:
  void charge(ResidentWarp& warp, uint32_t pc, Stall reason, Cycle until);
  void charge_contention(ResidentWarp& warp, const OpCost& cost, Cycle now);
  Cycle read_operands(ResidentWarp& warp, const OpCost& cost, Cycle now);
  Journey execute(ResidentWarp& warp, const OpCost& cost, Cycle now);
  Journey access_memory(ResidentWarp& warp, const OpCost& cost, double now);
  double retry_swap(ResidentWarp& warp, const MemoryRequest& request, double done) const;
  double walk_table(ResidentWarp& warp, const MemoryRequest& request, double now);
  Journey read_constants(ResidentWarp& warp, const OpCost& cost, double now);
  void await_constant(ResidentWarp& warp, const OpCost& cost);

  // In asynchronous.cpp.
  Journey multiply(ResidentWarp& warp, const OpCost& cost, double now);
  Journey multiply_for_block(const OpCost& cost, double now);
  Journey copy_in_bulk(ResidentWarp& warp, const OpCost& cost, double now);
  bool synchronise(ResidentWarp& warp, const OpCost& cost, const Sync& sync, Cycle now, double done);
  bool learn_phases(ResidentWarp& warp, uint8_t scoreboards);
  void leave_barrier(ResidentWarp& warp, Cycle now);

  void prepare(ResidentWarp& warp);
  void open_barriers(ResidentBlock& block, Cycle now);

  const SmSetup& setup_;
  std::vector<SubCore>& sub_cores_;
  SmTotals& totals_;
  MemoryPath memory_;
  Server constant_unit_;
  Server barrier_unit_;
  Server block_products_;
  CodeCache code_;
  ConstantCache fixed_constants_, indexed_constants_;
  bool constants_fit_;  ///< Those at fixed places, so that their cache need not be followed.
  Cycle operand_slack_, operand_read_latency_;
  std::vector<Cycle> constant_ready_;  ///< When each line of constants first came; 0 if nothing has asked yet.
};

}  // namespace warpgauge
