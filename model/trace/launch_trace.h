// What the sampled blocks of a launch did: all that the timing model knows of the launch. It holds no cycles and no
// device. Its blocks are shared, so a copy is cheap.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/launch.h"
#include "model/trace/block_trace.h"
#include "model/trace/coalescing.h"

namespace warpgauge {

/// What kind of work an instruction is.
struct TracedOp {
  Pipe pipe = Pipe::none;
  float passes = 1;  ///< Through its pipe.
  Space space = Space::none;
  bool has_result = false;  ///< In a register.
  double share = 0;         ///< Of the grid's instructions.
  double lanes = 0;         ///< That execute it, in the whole grid.
  double products = 0;      ///< In tensor memory, in the whole grid.
  BlockProduct product;     ///< Their mean.
};

/// Where a launch's data lies.
struct AddressSpace {
  struct Region {
    uint64_t address = 0;
    std::optional<uint64_t> size;
  };

  std::vector<Region> buffers{{}};  ///< In order of address, from 0.
  uint32_t stack_bytes = 0;         ///< Of one thread.

  /// By the line's last byte, since a buffer may start within the line.
  uint16_t buffer_of(uint64_t line) const {
    const auto after = std::ranges::upper_bound(buffers, (line + 1) * kLineBytes - 1, {}, &Region::address);
    return static_cast<uint16_t>(std::min<size_t>(after - buffers.begin() - 1, kTextureBuffer - 1));
  }
};

/// The warp instructions of the blocks from `first` up to the next entry's.
struct BlockWork {
  uint64_t first = 0;
  double total = 0;
  double longest_warp = 0;
  uint64_t probed = first;  ///< The one of them that the figures come from.
};

/// The instructions of a whole grid.
struct GridWork {
  double instructions = 0;
  std::vector<BlockWork> blocks;  ///< One entry if the blocks are alike.

  bool even() const { return blocks.size() == 1; }
  const BlockWork& of(uint64_t block) const {
    return *std::prev(std::upper_bound(blocks.begin() + 1, blocks.end(), block,
                                       [](uint64_t index, const BlockWork& work) { return index < work.first; }));
  }
};

using SharedBlock = std::shared_ptr<const BlockTrace>;

/// Blocks that show how the grid shares its data. They keep their requests and no steps.
struct TrafficProbes {
  SharedBlock centre;
  std::array<SharedBlock, 3> neighbours;  ///< Before it in x, y and z. Null where the grid is flat.
  std::vector<SharedBlock> ends;          ///< At or near the first and the last block.
  /// Where addresses do not rise evenly with the block's index, as with tiles in a swizzled order: for each buffer, the
  /// address at which the grid's first blocks start to read it, in launch order.
  std::map<uint16_t, std::vector<uint64_t>> starts;
  int blocks_a_start = 1;   ///< More where only the first block of each cluster is run.
  double centre_scale = 1;  ///< A block's whole work over the part of the centre's that was run.

  std::vector<const BlockTrace*> all() const {
    std::vector blocks{centre.get()};
    for (const SharedBlock& block : neighbours) {
      if (block) blocks.push_back(block.get());
    }
    for (const SharedBlock& block : ends) blocks.push_back(block.get());
    return blocks;
  }
};

/// Some blocks, traced with their loops at one length.
struct Take {
  std::vector<SharedBlock> blocks;
  std::vector<BlockWork> works;  ///< What each turned out to hold.
  double traced = 0;             ///< Instructions.
  double full = 0;               ///< That they stand for.
};

/// Blocks that are left out: so many more would follow the second marked one, at the pace kept since the first.
struct SteadyState {
  std::array<size_t, 2> marked{SIZE_MAX, SIZE_MAX};  ///< Positions among those that are traced.
  double repeats = 0;
};

/// Blocks for one SM to run.
struct SmLoad {
  Take take;
  std::optional<Take> shorter;  ///< The same with shorter loops, from which their growth is seen.
  SteadyState steady;
  /// Without a shorter take: how many times as fast as all ops together each one grows to the full length.
  std::vector<float> op_growth;
};

struct LaunchTrace {
  std::shared_ptr<const Kernel> kernel;
  LaunchShape shape;
  std::vector<TracedOp> ops;  ///< One for each instruction, and one for code that runs off the end.
  AddressSpace memory;
  GridWork work;
  TrafficProbes probes;
  SmLoad busiest;               ///< The share of the SM that gets most blocks.
  bool some_have_less = false;  ///< Blocks are few and alike, and some SMs get one less.
  /// On an SM of its own: the lightest block, and the heaviest if it differs. None if each SM has one like block,
  /// or one persistent block.
  std::vector<SmLoad> alone;
};

}  // namespace warpgauge
