// One of an SM's schedulers with its warps, pipes and queues: the state alone. sm.cpp moves it through time.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "model/timing/memory/memory_path.h"
#include "model/timing/sm/barriers.h"
#include "model/timing/sm/op_costs.h"
#include "model/timing/sm/phases.h"
#include "model/trace/block_trace.h"

namespace warpgauge {

using Cycle = int64_t;
inline constexpr Cycle kNever = INT64_MAX / 2;

// NOLINTNEXTLINE(bugprone-incorrect-roundings): cycles are never negative, and lround is a call on the hottest path.
inline Cycle whole(double cycle) { return static_cast<Cycle>(cycle + 0.5); }

struct ResidentBlock;

struct ResidentWarp {
  static constexpr size_t kScoreboards = 6, kRemembered = 16;

  const uint32_t* step = nullptr;  ///< The next to issue.
  const uint32_t* end = nullptr;
  const MemoryRequest* request = nullptr;
  const LineRequest* line = nullptr;
  std::span<const Sync> syncs;  ///< Those to come.
  ResidentBlock* block = nullptr;
  int sub_core = 0;
  size_t place = 0;  ///< Among its sub-core's candidates.

  Cycle last_issue = 0;
  Cycle charged_until = 0;    ///< Its cycles up to here have been given their reasons.
  double blocked_before = 0;  ///< Its next port's blocked cycles, as of its last issue.
  Cycle paused_before = 0;    ///< The same for its sub-core's paused cycles.
  std::array<Cycle, kScoreboards> scoreboard{};
  std::array<Stall, kScoreboards> scoreboard_stall{};
  /// When the last few operations on each scoreboard end, for waits that leave some open.
  std::array<std::array<Cycle, kRemembered>, kScoreboards> history{};
  std::array<uint32_t, kScoreboards> history_length{};
  Cycle copies_done = 0;
  Cycle stores_sent = 0;
  Cycle bulk_sent = 0;
  /// For each scoreboard: the phase that a test on it waits for.
  std::array<uint32_t, kScoreboards> awaited_phase{};
  uint8_t awaiting = 0;                          ///< A bit for each of those whose phase's time it has yet to learn.
  std::array<Cycle, kRemembered> groups_done{};  ///< Of its last few groups of products.
  uint32_t groups = 0;
  std::array<uint32_t, 4> table_lines{};  ///< The last that it has read of a constant table, numbered from 1.
  Cycle barrier_latency = 0;              ///< Of the barrier that holds it.
  uint32_t fetched_pc = UINT32_MAX;       ///< The op at which it last entered a stretch of code.

  void set_scoreboard(uint8_t number, Cycle until, Stall reason) {
    if (number >= kScoreboards) return;
    if (until >= scoreboard[number]) {
      scoreboard[number] = until;
      scoreboard_stall[number] = reason;
    }
    history[number][history_length[number]++ % kRemembered] = scoreboard[number];
  }

  uint32_t pc() const { return *step & ~WarpTrace::kDisabled; }
};

struct ResidentBlock {
  uint64_t age = 0;  ///< Lower for older blocks.
  Cycle earliest_end = 0;
  int live_warps = 0;      ///< That still have instructions to issue.
  int resident_warps = 0;  ///< Those, and the ones that are draining.

  std::vector<ResidentWarp> warps;
  BlockBarriers<ResidentWarp*> barriers;
  BlockPhases<ResidentWarp*> phases;
  const BlockTrace* trace = nullptr;
  uint64_t rank = 0;             ///< Schedulers prefer the lowest.
  double last_arrival = 0;       ///< When the SM has counted the latest arrival at one of its barriers.
  LineTable<double> swapped_at;  ///< For each word of shared memory: when a swap last succeeded.
};

struct PortState {
  double free_at = 0;  ///< For a pipe; for a queue, when it next has room.
  double blocked = 0;  ///< Cycles so far in which it could take nothing.
  std::array<double, kDeepestQueue> leaves_at{};
  size_t entries = 0;

  void block_until(double now, double until) {
    blocked += std::max(until - std::max(free_at, now + 1), 0.0);
    free_at = std::max(free_at, until);
  }
  /// A queue of `depth` entries next has room when the one that came `depth` before the next has left.
  void enqueue(double now, double leaves, size_t depth) {
    leaves_at[entries++ % kDeepestQueue] = leaves;
    block_until(now, leaves_at[(entries - depth) % kDeepestQueue]);
  }
};

struct SubCore {
  /// What the scheduler looks at, packed apart from the rest of each warp.
  struct Candidate {
    Cycle ready = kNever;   ///< When nothing but a busy port or another warp holds it back.
    uint64_t priority = 0;  ///< Lowest first: the block's rank, then the warp that issued longest ago.
    Port port = Port::none;
    ResidentWarp* warp = nullptr;
  };

  std::vector<Candidate> candidates;
  std::array<PortState, kPortCount> ports;
  std::array<Cycle, kPortCount> port_open_at{};
  std::array<Cycle, 2> bank_free_at{};
  Server sfu, products;
  Cycle next_look = kNever;
  Cycle paused_until = 0;  ///< While its register banks or its dispatch catch up.
  Cycle paused_cycles = 0;
  ResidentWarp* last_warp = nullptr;
  bool holds_operands = false;  ///< Of that warp, in its reuse cache.
  int free_slots = 0;
};

}  // namespace warpgauge
