#include "runtime/measure/cupti/session.h"

#include "runtime/measure/cupti/status.h"

namespace warpgauge::measure {
namespace {

namespace mode = launch_log::mode;
namespace setting = launch_log::setting;

constexpr int kTicksToSaveSamples = 5;
constexpr uint64_t kDefaultPeriod = 12;

Selection selection_from_environment() {
  Selection selection{guest::setting(setting::kLaunches, Selection{}.launches), guest::setting(setting::kKernel)};
  const std::string concurrent = guest::setting(setting::kConcurrent);
  for (const std::string_view part : split(concurrent, "\n")) {
    if (!part.empty()) selection.concurrent.emplace_back(part);
  }
  return selection;
}

}  // namespace

thread_local bool Session::own_call = false;
thread_local std::optional<Session::OpenLaunch> Session::open_launch;

Session::Session()
    : mode_(guest::setting(setting::kMode)),
      counts_(mode_ == mode::kCounters || mode_ == mode::kBranches),
      log_(guest::setting(setting::kFolder)),
      profiler_(mode_ == mode::kBranches ? CounterSet::branches : CounterSet::core,
                selection_from_environment().launches),
      tracer_(mode_ == mode::kTimeline),
      recorder_({counts_ ? &profiler_ : nullptr, tracer_, [this] { return in_flight_.is_quiet(); },
                 [this](launch_log::KernelRecord record) { return add_kernel(std::move(record), nullptr); }},
                log_, selection_from_environment()) {
  log_.add(launch_log::ProcessRecord{mode_, launch_log::rank_from_environment()});
}

void Session::exclusively(const auto& action) {
  struct OwnCall {
    bool outer = std::exchange(own_call, true);
    ~OwnCall() { own_call = outer; }
  } const own;
  const std::scoped_lock lock(mutex_);
  action();
}

void Session::begin() {
  exclusively([&] {
    if (mode_ == mode::kTimeline) recorder_.trace();
    if (mode_ == mode::kLines) recorder_.allow_trace(false);
  });
}

void Session::prepare() {
  if (counts_) profiler_.prepare();
  if (mode_ != mode::kLines) tracer_.clock().prepare();
}

void Session::tick() {
  exclusively([&] {
    recorder_.tick();
    if (++ticks_ % kTicksToSaveSamples != 0 || recorder_.capturing()) return;
    for (const auto& [context, sampler] : sampling_) sampler->save();
  });
}

void Session::finish() {
  exclusively([&] {
    for (const auto& [context, sampler] : std::exchange(sampling_, {})) sampler->finish();
    for (const auto& [context, device] : contexts_) {
      if (!recorder_.capturing()) WorkInFlight::wait_a_while_for(context);
    }
    recorder_.finish();
  });
}

void Session::give_up(const char* reason) {
  exclusively([&] { log_.note(launch_log::kCannotMeasure, reason); });
}

void Session::module_unloads(uint32_t id) {
  cubins_.remove(id);
  handles_outdated_ = true;
  if (mode_ != mode::kLines || own_call) return;
  // A later module may get the same addresses, so CUPTI wants its samples fetched now. The driver may hold a lock here
  // that our own thread is waiting for; that thread is then fetching them.
  const std::unique_lock lock(mutex_, std::chrono::milliseconds(100));
  if (!lock) return;
  exclusively([&] {
    for (const auto& [context, sampler] : sampling_) sampler->save();
  });
}

void Session::context_created(CUcontext context) {
  if (mode_ != mode::kLines || own_call) return;
  exclusively([&] {
    PcSampler& sampler = samplers_.emplace_back(context, log_);
    if (const Status started = sampler.start(guest::setting(setting::kSamplingPeriod, kDefaultPeriod)); started) {
      sampling_[context] = &sampler;
    } else {
      const Refusal refusal = refusal_of(started.error());
      log_.note(refusal.id, refusal.message);
      recorder_.allow_trace(true);
    }
  });
}

void Session::context_ends(CUcontext context) {
  if (own_call) return;
  exclusively([&] {
    if (const auto sampler = sampling_.extract(context)) sampler.mapped()->finish();
    recorder_.release(context);
    in_flight_.forget(context);
    contexts_.erase(context);
    handles_outdated_ = true;
  });
}

// The context is the current one.
int Session::device_of(CUcontext context) {
  const auto [entry, is_new] = contexts_.try_emplace(context);
  if (!is_new) return entry->second;
  const launch_log::GpuRecord gpu = describe_current_gpu();
  if (devices_.insert(gpu.device).second) log_.add(gpu);
  return entry->second = gpu.device;
}

// Handles are reused after a module is unloaded, so a kernel is known by its name and resources as well.
std::shared_ptr<Session::KnownKernel> Session::kernel_of(CUfunction function, int device, std::string_view symbol) {
  if (handles_outdated_.exchange(false)) kernels_.clear();
  auto& known = kernels_[{function, device}];
  if (known == nullptr) {
    launch_log::KernelRecord record = describe_kernel(function, std::string(symbol));
    const auto text = fmt::format("{} {} {}", static_cast<void*>(function), device, launch_log::to_line(record));
    known = std::make_shared<KnownKernel>(KnownKernel{std::hash<std::string>{}(text), std::move(record)});
  }
  return known;
}

launch_log::Index Session::add_kernel(launch_log::KernelRecord record, const void* module) {
  if (const auto cubin = cubins_.find(record.symbol, module)) {
    record.cubin = log_.store(*cubin);
    if (mode_ == mode::kLines) record.checksum = PcSampler::checksum_of(*cubin);
  }
  return log_.add(record);
}

// After the launch, since the driver may put off loading the cubin until then.
launch_log::LaunchRecord Session::record_of(const DriverLaunch& launch, KnownKernel& kernel, int device) {
  if (!kernel.index) kernel.index = add_kernel(kernel.record, module_of(launch.function));
  launch_log::LaunchRecord record = describe_launch(launch);
  record.kernel = *kernel.index;
  record.device = device;
  return record;
}

// Only a launch that gives a reading keeps other threads out until it returns. Any other may block, on a full queue,
// until another thread has launched something.
void Session::launch_begins(const DriverLaunch& launch, const CUpti_CallbackData& call) {
  if (call.context == nullptr || launch.function == nullptr || open_launch) return;
  exclusively([&] {
    if (recorder_.capturing() && is_captured(launch.stream)) return;
    const std::string_view symbol = call.symbolName != nullptr ? call.symbolName : "unnamed kernel";
    OpenLaunch open{call.correlationId, launch, nullptr, device_of(call.context)};
    open.kernel = kernel_of(launch.function, open.device, symbol);
    open.ticket =
        recorder_.before_launch({call.context, open.kernel->identity, symbol, launch.shape, open.correlation});
    open.in_flight = !open.ticket.exclusive;
    open.in_flight ? in_flight_.launch_begins() : mutex_.lock();
    open_launch = std::move(open);
  });
}

void Session::graph_launch_begins(const GraphLaunch& launch, const CUpti_CallbackData& call) {
  if (call.context == nullptr || open_launch) return;
  exclusively([&] {
    if (recorder_.capturing() && is_captured(launch.stream)) return;
    KnownGraph& graph = graphs_[launch.executable];
    const int device = device_of(call.context);
    recorder_.before_graph_launch(graph.kernels);
    in_flight_.launch_begins();
    open_launch = {
        call.correlationId, {.stream = launch.stream}, nullptr, device, {.communicates = graph.communicates}, true};
  });
}

void Session::launch_ends(CUresult result, const CUpti_CallbackData& call) {
  if (!open_launch || open_launch->correlation != call.correlationId) return;
  OpenLaunch& open = *open_launch;
  // This comes before taking the lock, whose holder may be waiting for it.
  if (counts_ && open.ticket.communicates && result == CUDA_SUCCESS) in_flight_.watch(call.context, open.launch.stream);
  if (std::exchange(open.in_flight, false)) in_flight_.launch_ends();
  if (open.kernel == nullptr) return;
  exclusively([&] {
    recorder_.after_launch(
        open.ticket, result == CUDA_SUCCESS, [&] { return arguments_of(open.launch); },
        [&] { return record_of(open.launch, *open.kernel, open.device); });
    if (result == CUDA_SUCCESS) return;
    const LaunchShape& shape = open.launch.shape;
    log_.note("launch-failed", fmt::format("a launch of {} with grid {} and block {} failed with {}",
                                           kernel_name(open.kernel->record.symbol), to_string(shape.grid),
                                           to_string(shape.block), name_of(result)));
  });
}

void Session::leave(uint32_t correlation) noexcept {
  if (!open_launch || open_launch->correlation != correlation) return;
  if (open_launch->in_flight) in_flight_.launch_ends();
  if (open_launch->ticket.exclusive) mutex_.unlock();
  open_launch.reset();
}

void Session::graph_instantiated(CUgraphExec executable, CUgraph graph) {
  exclusively([&] {
    CUcontext context = nullptr;
    driver().current_context(&context);
    KnownGraph& known = graphs_[executable] = {};
    if (context == nullptr) return;
    const int device = device_of(context);
    std::map<std::pair<CUfunction, LaunchShape>, std::optional<size_t>> seen;
    for (const DriverLaunch& launch : launches_in(graph)) {
      const auto [place, is_new] = seen.try_emplace({launch.function, launch.shape});
      if (place->second) ++known.kernels[*place->second].nodes;
      if (!is_new) continue;
      const std::string symbol = symbol_of(launch.function);
      known.communicates = known.communicates || recorder_.selection().communicates(symbol);
      if (!recorder_.selection().selects(symbol)) continue;
      place->second = known.kernels.size();
      known.kernels.push_back({symbol, record_of(launch, *kernel_of(launch.function, device, symbol), device)});
    }
  });
}

void Session::graph_ends(CUgraphExec executable) {
  exclusively([&] { graphs_.erase(executable); });
}

void Session::capture_begins() {
  exclusively([&] { recorder_.capture_begins(); });
}

void Session::capture_ends() {
  exclusively([&] { recorder_.capture_ends(); });
}

void Session::waited(CUcontext context) {
  exclusively([&] {
    if (context != nullptr && contexts_.empty()) device_of(context);  // A program may only copy.
    recorder_.after_wait();
  });
}

}  // namespace warpgauge::measure
