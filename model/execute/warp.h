// One warp: its registers, and the groups of lanes into which branches have split it.
// Groups merge only where the hardware merges them, at BSYNC, WARPSYNC and barriers; not merely at equal addresses.
#pragma once

#include <functional>
#include <vector>

#include "model/execute/loop_sampler.h"
#include "model/execute/machine.h"
#include "model/execute/program.h"

namespace warpgauge {

class Warp {
 public:
  enum class Pause {
    finished,
    at_barrier,  ///< Every live lane waits at the block barrier in `barrier`.
    arrived,     ///< It has signalled that barrier and can go on.
    waiting,     ///< For something that another warp or block must do.
    out_of_budget,
    trapped,
  };

  struct BarrierUse {
    uint32_t number = 0;
    uint32_t threads = 0;  ///< 0 for the whole block.
    uint32_t reduction = 0;
    int voters = 0;
    int votes = 0;
    uint32_t pc = 0;
    std::optional<uint32_t> other_pc;  ///< Some of its lanes wait at another instruction,
    int other_voters = 0;              ///< and so many.
  };

  /// `shared` holds what all warps of the block have in common.
  void start(const Program& program, const Machine& shared, int index);
  /// Runs until it must pause. Counts `budget` down by the instructions that it runs.
  Pause run(const LoopSampling& sampling, int64_t& budget);
  void pass_barrier(uint32_t result);
  /// Lets it go on as if what it waits for had happened.
  void stop_waiting() { gives_up_ = true; }

  BarrierUse barrier;
  /// Whether it went on without a flag that its whole block was waiting for.
  bool left_wait() const { return left_wait_; }
  bool sampled_loops() const { return sampled_loops_; }
  int64_t instructions() const { return static_cast<int64_t>(clock_.run); }
  /// Whether its last run got past a wait, however few instructions that took.
  bool progressed() const { return progressed_; }
  bool lost_values() const;
  /// The fewest and the most barriers of the whole block that any of its lanes passed before it ended.
  std::pair<uint32_t, uint32_t> barriers_at_exit() const { return barriers_at_exit_; }
  const Machine& machine() const { return machine_; }
  uint32_t pc() const { return groups_.empty() ? 0 : groups_.back().pc; }

 private:
  struct Group {
    enum class State : uint8_t { ready, converging, syncing, at_barrier };

    uint32_t pc = 0;
    Mask lanes = 0;
    double weight = 1;
    State state = State::ready;
    uint32_t awaits = 0;    ///< The convergence barrier, or the mask of a WARPSYNC.
    bool spinning = false;  ///< It was paused at the head of a loop that waits.
  };
  enum class Outcome { carry_on, reschedule, waiting, arrived, trapped };

  bool choose_group();
  void release_groups();
  void wake(Group::State state, const std::function<bool(const Group&)>& chosen);
  Outcome run_group(const LoopSampling& sampling, int64_t& budget);
  Outcome run_group_in_full(int64_t& budget);
  Outcome retry(const Step& step);
  void report_absent_lanes();
  void report_lanes_at_barrier(Mask mask);
  Outcome enter_loop_head(const Op& op, const LoopSampling& sampling);
  bool still_polling(const Loop& loop, int64_t iteration);
  bool stands_still(int64_t iteration);
  Outcome wait_in_loop(const Loop& loop);
  Outcome transfer(const Op& op, Step& step);
  Outcome jump(Mask lanes, uint32_t target);
  Outcome jump_indirect(const Op& op, Step& step, int64_t base);
  Outcome park(Mask lanes, Group::State state, uint32_t awaits);
  Outcome synchronise(const Op& op, Mask lanes);
  Outcome reach_barrier(const Op& op, Mask lanes);
  void reweigh(LoopSampler::Verdict verdict);
  void flush();

  const Program* program_ = nullptr;
  Machine machine_;
  std::vector<Row> rows_;
  std::array<Row, 3> thread_index_{};
  std::pair<int, Dim3> indexed_for_{-1, {}};  ///< The warp and the size of block that those belong to.
  Bytes local_;
  std::vector<Group> groups_;  ///< The last one runs.
  Mask live_ = 0;
  std::vector<LoopSampler> loops_;
  WarpClock clock_;
  std::array<Step, 128> steps_;
  size_t step_count_ = 0;
  bool sampled_loops_ = false;
  bool gives_up_ = false;
  bool left_wait_ = false;
  bool progressed_ = false;
  Row polled_{};
  int fruitless_polls_ = 0;
  uint32_t barriers_passed_ = 0;
  std::pair<uint32_t, uint32_t> barriers_at_exit_;
  std::pair<std::vector<Row>, Bytes> earlier_;  ///< Registers and local memory, for stands_still.
};

}  // namespace warpgauge
