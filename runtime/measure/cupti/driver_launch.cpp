#include "runtime/measure/cupti/driver_launch.h"

#include <cupti.h>

#include <array>

#include "runtime/measure/cupti/driver.h"

namespace warpgauge::measure {
namespace {

template <class Call>
LaunchShape shape_of(const Call& call) {
  return {{call.gridDimX, call.gridDimY, call.gridDimZ},
          {call.blockDimX, call.blockDimY, call.blockDimZ},
          call.sharedMemBytes};
}

DriverLaunch read(const cuLaunchKernel_params& call) {
  return {call.f, shape_of(call), call.hStream, call.kernelParams, call.extra};
}

DriverLaunch read(const cuLaunchCooperativeKernel_params& call) {
  DriverLaunch launch{call.f, shape_of(call), call.hStream, call.kernelParams};
  launch.shape.attributes.cooperative = true;
  return launch;
}

DriverLaunch read(const cuLaunchKernelEx_params& call) {
  if (call.config == nullptr) return {};
  DriverLaunch launch{call.f, shape_of(*call.config), call.config->hStream, call.kernelParams, call.extra};
  LaunchAttributes& attributes = launch.shape.attributes;
  for (const CUlaunchAttribute& given : std::span(call.config->attrs, call.config->numAttrs)) {
    const CUlaunchAttributeValue& value = given.value;
    if (given.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) attributes.cooperative = value.cooperative != 0;
    if (given.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && value.clusterDim.x > 0) {
      attributes.cluster = Dim3{value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
    }
    if (given.id == CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT && value.sharedMemCarveout <= 100) {
      attributes.carveout_percent = value.sharedMemCarveout;
    }
  }
  return launch;
}

// The runtime passes a CUkernel where a CUfunction is due, and only launches accept both.
CUfunction as_function(CUfunction handle) {
  int registers = 0;
  if (driver().function_attribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, handle) == CUDA_SUCCESS) return handle;
  CUfunction function = nullptr;
  return driver().function_of_kernel(&function, reinterpret_cast<CUkernel>(handle)) == CUDA_SUCCESS ? function : handle;
}

std::optional<int> attribute(CUfunction function, CUfunction_attribute which) {
  int value = 0;
  const bool known = driver().function_attribute(&value, which, function) == CUDA_SUCCESS && value >= 0;
  return known ? std::optional(value) : std::nullopt;
}

std::span<const uint8_t> parameter_buffer(void** extra) {
  const uint8_t* data = nullptr;
  size_t size = 0;
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) data = static_cast<const uint8_t*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) size = *static_cast<const size_t*>(extra[1]);
  }
  return {data, data != nullptr ? size : 0};
}

}  // namespace

std::span<const CUpti_CallbackId> launch_callbacks() {
  static constexpr auto kCallbacks = std::to_array<CUpti_CallbackId>({
      CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
      CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz,
      CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx,
      CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz,
      CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
      CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz,
  });
  return kCallbacks;
}

DriverLaunch read_launch(CUpti_CallbackId callback, const void* call_parameters) {
  // A _ptsz call has the parameters of its plain form, but its null stream is the thread's own.
  const auto per_thread = [&](CUpti_CallbackId plain) {
    DriverLaunch launch = read_launch(plain, call_parameters);
    if (launch.stream == nullptr) launch.stream = CU_STREAM_PER_THREAD;
    return launch;
  };
  switch (callback) {
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz: return per_thread(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel);
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz: return per_thread(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx);
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz:
      return per_thread(CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel);
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx:
      return read(*static_cast<const cuLaunchKernelEx_params*>(call_parameters));
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel:
      return read(*static_cast<const cuLaunchCooperativeKernel_params*>(call_parameters));
    default: return read(*static_cast<const cuLaunchKernel_params*>(call_parameters));
  }
}

std::vector<DriverLaunch> launches_in(CUgraph graph) {
  size_t count = 0;
  if (driver().graph_nodes(graph, nullptr, &count) != CUDA_SUCCESS || count == 0) return {};
  std::vector<CUgraphNode> nodes(count);
  driver().graph_nodes(graph, nodes.data(), &count);
  std::vector<DriverLaunch> launches;
  for (CUgraphNode node : nodes) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    driver().node_type(node, &type);
    if (CUgraph child = nullptr;
        type == CU_GRAPH_NODE_TYPE_GRAPH && driver().child_graph(node, &child) == CUDA_SUCCESS) {
      std::ranges::copy(launches_in(child), std::back_inserter(launches));
    }
    CUDA_KERNEL_NODE_PARAMS call{};
    if (type != CU_GRAPH_NODE_TYPE_KERNEL || driver().node_launch(node, &call) != CUDA_SUCCESS) continue;
    CUfunction function = call.func != nullptr ? call.func : reinterpret_cast<CUfunction>(call.kern);
    DriverLaunch launch{function, shape_of(call), nullptr, call.kernelParams, call.extra};
    CUkernelNodeAttrValue value{};
    driver().node_attribute(node, CU_KERNEL_NODE_ATTRIBUTE_CLUSTER_DIMENSION, &value);
    const Dim3 cluster{value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
    if (cluster.count() > 0) launch.shape.attributes.cluster = cluster;
    launches.push_back(launch);
  }
  return launches;
}

std::string symbol_of(CUfunction function) {
  const char* name = nullptr;
  return driver().function_name(&name, as_function(function)) == CUDA_SUCCESS ? name : "unnamed kernel";
}

bool is_captured(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return driver().is_capturing(stream, &status) == CUDA_SUCCESS && status != CU_STREAM_CAPTURE_STATUS_NONE;
}

const void* module_of(CUfunction function) {
  CUmodule module = nullptr;
  return driver().module_of_function(&module, as_function(function)) == CUDA_SUCCESS ? module : nullptr;
}

launch_log::GpuRecord describe_current_gpu() {
  CUdevice device = 0;
  driver().current_device(&device);
  std::array<char, 256> name{};
  driver().device_name(name.data(), name.size() - 1, device);
  launch_log::GpuRecord gpu{.name = name.data(), .device = device};
  driver().device_attribute(&gpu.major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  driver().device_attribute(&gpu.minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
  driver().device_attribute(&gpu.sm_count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
  const auto reported = [&](CUdevice_attribute attribute) {
    int value = 0;
    driver().device_attribute(&value, attribute, device);
    return value > 0 ? std::optional(value) : std::nullopt;
  };
  gpu.l2_bytes = reported(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  gpu.rated_clock_khz = reported(CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
  gpu.memory_clock_khz = reported(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
  gpu.memory_bus_bits = reported(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
  return gpu;
}

launch_log::KernelRecord describe_kernel(CUfunction function, std::string symbol) {
  function = as_function(function);
  return {.symbol = std::move(symbol),
          .registers = attribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS),
          .static_shared_bytes = attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
          .stack_bytes = attribute(function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)};
}

std::vector<Bytes> arguments_of(const DriverLaunch& launch) {
  CUfunction function = as_function(launch.function);
  const auto buffer = parameter_buffer(launch.extra);
  std::vector<Bytes> arguments;
  size_t offset = 0;
  size_t size = 0;
  while (driver().function_parameter(function, arguments.size(), &offset, &size) == CUDA_SUCCESS) {
    if (launch.parameters == nullptr && offset + size > buffer.size()) break;
    const auto* first = launch.parameters != nullptr ? static_cast<const uint8_t*>(launch.parameters[arguments.size()])
                                                     : &buffer[offset];
    arguments.emplace_back(first, first + size);
  }
  return arguments;
}

launch_log::LaunchRecord describe_launch(const DriverLaunch& launch) {
  CUfunction function = as_function(launch.function);
  launch_log::LaunchRecord record{.shape = launch.shape, .arguments = arguments_of(launch)};
  LaunchAttributes& attributes = record.shape.attributes;
  attributes.max_dynamic_shared_bytes = attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  if (!attributes.carveout_percent) {
    attributes.carveout_percent = attribute(function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
  }
  const auto extent = [&](CUfunction_attribute which) -> uint32_t { return attribute(function, which).value_or(0); };
  const Dim3 required{extent(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH),
                      extent(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
                      extent(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)};
  if (!attributes.cluster && required.count() > 0) attributes.cluster = required;
  return record;
}

}  // namespace warpgauge::measure
