// Every named change under which a launch can be predicted. With none, it runs alone on the GPU, at boost clock, with
// cold caches. A what-if changes the timing alone: counts stay those of the real kernel.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

namespace warpgauge {
namespace what_if {

// Changes to the trace.

/// A global access touches no more sectors and lines than its bytes fill.
struct Coalesced {};
/// A shared access takes no more passes through the banks than its bytes need.
struct NoBankConflicts {};
/// Local loads and stores cost what a register move does.
struct NoLocalMemory {};
/// An instruction is issued only as often as its active lanes would fill whole warps.
struct NoDivergence {};

// Changes to the code, as a trace shows them. Each names the ops that it is about by their places in the kernel.

using Ops = std::vector<uint32_t>;
/// Lanes on one address combine their updates, and a block keeps its own copy in shared memory, which it adds once.
struct PrivateAtomics {
  Ops ops;
};
/// These loads read a copy of the constants in shared memory.
struct ConstantsInShared {
  Ops ops;
};
/// The arithmetic is done in FP32, and the conversions are gone.
struct SinglePrecision {
  Ops arithmetic, conversions;
};
/// These ops are not needed. With `and_local_loads`, what is read from local memory is at hand.
struct WithoutOps {
  Ops ops;
  bool and_local_loads = false;
};
/// A thread takes `items` neighbouring items with each of its accesses, and does its work on data for each.
struct WideAccesses {
  Ops accesses, on_data;
  int items = 1;
};
/// A block loads each line once, and its threads read it from shared memory, four words at a time where they agree.
struct SharedTile {
  Ops loads, broadcasts;
};
/// A thread uses each value that it loads so many times as often.
struct RegisterTile {
  Ops loads;
  int reuse = 1;
};
/// The tensor cores do the multiply-adds `speedup` times as fast, and share their operands among the lanes.
struct TensorCores {
  Ops multiplies, loads;
  int speedup = 1;
};

// Changes to the device.

/// Global loads are started so early that they seem to come from L1. They need the same bandwidth.
struct Prefetched {};

/// The launch's data is already in L2, as far as it fits.
struct WarmCaches {};
/// The kernel has run before, and others since. Its small arrays are in the caches, and L2 is full of
/// dirty lines.
struct InProgram {};
struct DramReads {
  double bytes = 0;
};
struct Clock {
  double mhz = 0;
};
/// Starting a block takes no time.
struct FreeDispatch {};
/// An SM has the registers, shared memory and block slots for just so many blocks, and the same L1.
struct ResidentBlocks {
  int blocks_per_sm = 0;
};

// Changes to how the work is shared out.

/// The warps of a block share its work evenly.
struct EvenWarps {};
/// All blocks have the mean work.
struct EvenBlocks {};
/// The work is spread evenly over the SMs, as by a grid-stride loop over one wave.
struct NoTail {};
/// The whole grid runs so many warp instructions, and each warp's work is scaled to them.
struct Instructions {
  double count = 0;
};

}  // namespace what_if

using WhatIf = std::variant<what_if::Coalesced, what_if::NoBankConflicts, what_if::NoLocalMemory, what_if::NoDivergence,
                            what_if::WarmCaches, what_if::InProgram, what_if::DramReads, what_if::Clock,
                            what_if::FreeDispatch, what_if::ResidentBlocks, what_if::EvenWarps, what_if::EvenBlocks,
                            what_if::NoTail, what_if::Instructions, what_if::PrivateAtomics, what_if::ConstantsInShared,
                            what_if::SinglePrecision, what_if::WithoutOps, what_if::WideAccesses, what_if::SharedTile,
                            what_if::RegisterTile, what_if::TensorCores, what_if::Prefetched>;
using WhatIfs = std::vector<WhatIf>;

/// The last of that kind, or null.
template <class Change>
const Change* find_what_if(const WhatIfs& what_ifs) {
  const Change* found = nullptr;
  for (const WhatIf& one : what_ifs) {
    if (const auto* change = std::get_if<Change>(&one)) found = change;
  }
  return found;
}

inline WhatIfs operator+(WhatIfs what_ifs, const WhatIf& further) {
  what_ifs.push_back(further);
  return what_ifs;
}

}  // namespace warpgauge
