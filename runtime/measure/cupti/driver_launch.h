// A launch as the driver was asked for it, read from a callback, and what the driver knows of its kernel.
#pragma once

#include <cupti_callbacks.h>

#include <optional>
#include <span>

#include "runtime/log/launch_log.h"

namespace warpgauge::measure {

struct DriverLaunch {
  CUfunction function = nullptr;
  LaunchShape shape;  ///< Without the attributes that are set on the function.
  CUstream stream = nullptr;
  void** parameters = nullptr;
  void** extra = nullptr;  ///< The other way to pass them: one buffer for all.
};

/// The callbacks for which read_launch() has an answer.
std::span<const CUpti_CallbackId> launch_callbacks();
DriverLaunch read_launch(CUpti_CallbackId callback, const void* call_parameters);

struct GraphLaunch {
  CUgraphExec executable = nullptr;
  CUstream stream = nullptr;
};

/// Those of its child graphs too. Their parameters last as long as the graph.
std::vector<DriverLaunch> launches_in(CUgraph graph);

bool is_captured(CUstream stream);
std::string symbol_of(CUfunction function);
/// The module that the function is from, or null.
const void* module_of(CUfunction function);

launch_log::GpuRecord describe_current_gpu();
/// All but the cubin.
launch_log::KernelRecord describe_kernel(CUfunction function, std::string symbol);
std::vector<Bytes> arguments_of(const DriverLaunch& launch);
/// All but the kernel.
launch_log::LaunchRecord describe_launch(const DriverLaunch& launch);

}  // namespace warpgauge::measure
