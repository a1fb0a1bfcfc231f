// What a sample does differently for a kernel whose warps pass work to each other through mbarriers.
#pragma once

#include "model/execute/machine.h"
#include "model/execute/program.h"

namespace warpgauge {

/// Sets Program::pipelined. Warps in different loops must then stay in step, so no loop that they meet in is sampled.
void find_pipelines(Program& program);

/// Makes the block the first of its cluster. That one hands out the cluster's work, so it alone can run by itself.
void lead_cluster(BlockState& block, Dim3 grid, Dim3 cluster);

/// What the block's next atomic addition of 1 to a counter returns. In a pipeline all clusters take turns at it.
/// Otherwise it is an invented value, which should at least name a block of the grid.
inline uint64_t next_ticket(BlockState& block, uint64_t invented) {
  auto& pipeline = block.pipeline;
  if (pipeline.takers == 0) return invented % block.grid_blocks;
  // Each round moves it one place on, or tiles whose sizes repeat, as under a causal mask, would give it only one size.
  const uint64_t round = pipeline.tickets++;
  return round * pipeline.takers + (pipeline.place + round) % pipeline.takers;
}

}  // namespace warpgauge
