// A kernel decoded for one launch, with the launch's constants folded in and its control flow analysed.
#pragma once

#include <vector>

#include "core/device.h"
#include "core/launch.h"
#include "model/execute/decoder.h"
#include "model/execute/op.h"

namespace warpgauge {

/// A natural loop, and what it takes to work out its trip count without running it.
struct Loop {
  int head = 0;
  int exit = -1;          ///< An op that it can leave to, if any.
  std::vector<int> body;  ///< In order of address.
  /// The ops that decide when it ends, in the order in which they run. They need nothing but each other.
  std::vector<int> control;
  std::vector<Slot> control_inputs;
  std::vector<Slot> rows;     ///< That its needed ops write.
  std::vector<Slot> carried;  ///< Whose needed values pass from one iteration to the next, or out of the loop.
  std::vector<std::pair<Slot, Slot>> pairs;  ///< Rows that may be the two words of one number.
  bool predictable = false;                  ///< Whether `control` is complete.
  bool steady = true;                        ///< Every iteration runs the same ops for the same lanes.
  bool has_inner_loop = false;
  bool is_inner = false;
  bool has_barrier = false;
  bool has_call = false;
  bool has_needed_store = false;  ///< Skipping iterations would leave out data that steers later code.
  bool polls_as_block = false;    ///< Its threads only vote on a flag that another block sets, as in a serial split-K.
  int poll = -1;                  ///< An op that reads what another warp may write, if the loop may be waiting for it.
};

struct Program {
  Program(const Launch& launch, const Device& device, DecodeOptions options = {});

  /// Makes a program that was decoded `in_full` that of another launch of its kernel.
  void bind(const Launch& launch, const Device& device);

  const Kernel& kernel;
  LaunchShape shape;
  ConstantBanks banks;
  int warp_rows = 0;
  int first_uniform_row = 0;
  bool in_full = false;
  int shared_start = 0;  ///< Below it lies what the system reserves.
  int shared_limit = 0;  ///< The end of what a block may use.
  int shared_bytes = 0;  ///< With room for what strays a little further.
  int local_bytes = 0;   ///< Of one thread.
  int sm_count = 0;
  bool pipelined = false;  ///< It is sampled, and has mbarriers.
  std::vector<Row> constants;
  std::vector<BankRow> bank_rows;
  std::vector<Op> ops;  ///< One for each instruction, then a trap for code that runs off the end.
  std::vector<OpInfo> info;
  std::vector<std::vector<int>> successors;  ///< Calls lead into their function, and returns to every call's next op.
  std::vector<Loop> loops;
};

/// Whether the op runs only for some lanes, or only sometimes.
inline bool is_guarded(const Op& op) { return op.guard.index != kTruePredicate || op.guard.invert; }

}  // namespace warpgauge
