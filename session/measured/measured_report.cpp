#include "session/measured/measured_report.h"

#include <algorithm>
#include <atomic>
#include <map>

#include "core/demangle.h"
#include "core/device_size.h"
#include "model/findings/findings.h"
#include "model/gap/gap.h"
#include "model/predict.h"
#include "session/gpus.h"
#include "session/measured/measured_samples.h"
#include "session/measured/measured_work.h"
#include "session/modelling/launch_choice.h"

namespace warpgauge {
namespace {

// The kinds of launch that are timed by the model, costliest first. The rest get resources and occupancy.
constexpr size_t kMostModelled = 500;
// Those whose findings are priced, which takes several more runs of the model.
constexpr size_t kMostPriced = 24;

Result<Device> device_for(const launch_log::GpuRecord& gpu, const std::optional<Device>& chosen,
                          std::vector<Note>& notes) {
  if (chosen && chosen->major == gpu.major && chosen->minor == gpu.minor) return *chosen;
  if (chosen) {
    notes.push_back(
        {"other-gpu", fmt::format("--gpu is ignored: {} has compute capability {}, and the code that ran is for {}.{}",
                                  chosen->name, chosen->compute_capability(), gpu.major, gpu.minor)});
  }
  ReportedCard card{.name = gpu.name, .major = gpu.major, .minor = gpu.minor, .l2_bytes = gpu.l2_bytes};
  if (gpu.sm_count > 0) card.sm_count = gpu.sm_count;
  if (gpu.rated_clock_khz) card.clock_mhz = *gpu.rated_clock_khz / 1e3;
  if (gpu.memory_clock_khz && gpu.memory_bus_bits)
    card.dram_peak_gbps = bus_gbps(*gpu.memory_clock_khz / 1e3, *gpu.memory_bus_bits);
  return device_of(card);
}

// In the order in which metrics are declared. What follows from the resources alone is the model's exact arithmetic.
Metrics metrics_of(const launch_log::KernelRecord& kernel, const LaunchShape& shape,
                   std::map<std::string, double> values, const Metrics& predicted) {
  const auto add = [&](const Metric& metric, std::optional<int> value) {
    if (value) values.emplace(metric.name, *value);
  };
  add(metric::registers, kernel.registers);
  add(metric::static_shared_memory, kernel.static_shared_bytes);
  add(metric::dynamic_shared_memory, shape.dynamic_shared_bytes);
  add(metric::local_memory, kernel.stack_bytes);
  Metrics metrics;
  for (const Metric& declared : all_metrics()) {
    const std::array arithmetic{metric::blocks_per_sm.name, metric::waves.name, metric::theoretical_occupancy.name};
    if (const auto found = values.find(std::string(declared.name)); found != values.end()) {
      metrics.set(declared, Value::measured(found->second));
    } else if (std::ranges::count(arithmetic, declared.name) > 0 && predicted.find(declared) != nullptr) {
      metrics.set(declared, *predicted.find(declared));
    }
  }
  return metrics;
}

// A hit rate of no accesses reads 0.
void drop_empty_ratios(std::map<std::string, double>& values) {
  const auto is_zero = [&](const Metric& metric) {
    const auto found = values.find(std::string(metric.name));
    return found != values.end() && found->second == 0;
  };
  if (is_zero(metric::l1_hit_rate) && is_zero(metric::global_load_sectors) && is_zero(metric::global_store_sectors)) {
    values.erase(std::string(metric::l1_hit_rate.name));
  }
}

std::optional<double> find(const std::map<std::string, double>& values, std::string_view name) {
  const auto found = values.find(std::string(name));
  return found == values.end() ? std::nullopt : std::optional(found->second);
}

// A counter's duration is preferred, since it is the one that the model predicts.
void add_measurements(const MeasuredLaunch& launch, LaunchReport& report) {
  auto values = launch.reading.value_or(std::map<std::string, double>());
  drop_empty_ratios(values);
  if (find(values, metric::duration.name)) {
    report.conditions = {"counters", find(values, metric::sm_clock.name), "not-flushed"};
  } else if (launch.traced) {
    report.conditions = {"trace", launch.traced_clock, "not-flushed"};
    values.emplace(metric::duration.name, launch.traced->mean);
  } else if (!launch.reading && launch.log->mode() != launch_log::mode::kLines) {
    report.notes.push_back({"no-reading", "it has no readings: the program ended abruptly before this launch did"});
  }
  report.count = launch.count();
  report.traced = launch.traced;
  report.predicted = std::move(report.metrics);
  report.metrics = metrics_of(launch.kernel(), launch.record().shape, std::move(values), report.predicted);
}

LaunchReport unpredicted(const MeasuredLaunch& launch, const std::string& reason) {
  const LaunchShape& shape = launch.record().shape;
  return {.kernel = {kernel_name(launch.kernel().symbol), launch.kernel().symbol},
          .grid = shape.grid,
          .block = shape.block,
          .cluster = shape.attributes.cluster,
          .shape_from = "recorded",
          .notes = {{"not-predicted", "no prediction: " + reason}}};
}

// Fills the reports of the work's members. `place` is its place by cost.
void report_on(const SameWork& work, size_t place, const Result<Device>& device,
               std::span<const MeasuredLaunch> launches, std::vector<LaunchReport>& reports) {
  const MeasuredLaunch& first = launches[work.members.front()];
  std::optional<GapModel> model;
  LaunchReport prediction;
  if (!device || !work.launch) {
    prediction = unpredicted(first, (device ? work.launch.error() : device.error()).message);
  } else if (place < kMostModelled) {
    // Nothing flushes the caches here, so a kernel that runs again and again does not find them cold.
    const bool repeats = work.members.size() > 1 || first.count() > 1;
    prediction = model.emplace(*work.launch, *device, repeats ? WhatIfs{what_if::InProgram{}} : WhatIfs{}).prediction();
  } else {
    prediction = describe(*work.launch, *device);
    prediction.notes.push_back(
        {"not-modelled", "only the costliest kinds of launch are modelled; --kernel picks others"});
  }
  if (!prediction.failure.empty()) {
    prediction = unpredicted(first, fmt::format("the model expects it to fail ({})", prediction.failure));
    model.reset();
  }
  // Where the model had to invent data, the readings know better what holds the launch back.
  const bool priced = model && place < kMostPriced && prediction.confidence == Confidence::high;
  if (priced) prediction.findings = diagnose(prediction, model->predictor(), {});
  for (const size_t member : work.members) {
    const MeasuredLaunch& launch = launches[member];
    LaunchReport& report = reports[member] = prediction;
    add_measurements(launch, report);
    add_samples(launch, work.launch ? work.launch->kernel.get() : nullptr, report);
    if (!priced) report.findings = findings_by_threshold(report, device ? &*device : nullptr);
    if (model) model->explain(report, launch.reading ? find(*launch.reading, launch_log::kBusiestSm) : std::nullopt);
  }
}

}  // namespace

Report measured_report(const Workspace& workspace, std::span<const ProcessLog> logs,
                       const std::optional<Device>& chosen) {
  MeasuredLaunches measured = merge_logs(logs);
  Report report{.origin = Origin::measured, .timelines = std::move(measured.timelines), .notes = measured.notes};
  if (!measured.gpu) return report;
  const Result<Device> device = device_for(*measured.gpu, chosen, report.notes);
  report.gpu = {measured.gpu->name, fmt::format("{}.{}", measured.gpu->major, measured.gpu->minor)};

  const std::vector<MeasuredLaunch>& launches = measured.launches;
  const std::vector<SameWork> works = group_by_work(workspace, launches);
  report.launches.resize(launches.size());
  std::atomic<size_t> done = 0;
  const auto order = costliest_first(works.size(), [&](size_t i) { return works[i].cost; });
  workspace.for_each(works.size(), [&](size_t place) {
    if (workspace.cancelled()) return;
    report_on(works[order[place]], place, device, launches, report.launches);
    workspace.progress(fmt::format("modelled {} of {} kinds of launch", ++done, works.size()));
  });

  if (std::ranges::any_of(launches,
                          [&](const MeasuredLaunch& launch) { return launch.worker != launches[0].worker; })) {
    for (size_t i = 0; i < launches.size(); ++i) report.launches[i].worker = launches[i].worker;
  }
  if (std::ranges::any_of(report.launches,
                          [](const auto& launch) { return launch.sampling && launch.lines.empty(); })) {
    report.notes.push_back(
        {"no-line-info", "some kernels have no line table; build with -lineinfo to see their lines"});
  }
  if (!device) return report;
  const Report modelled = report_for(*device, "");
  report.gpu.calibrated = modelled.gpu.calibrated;
  report.gpu.timing_error = modelled.gpu.timing_error;
  std::ranges::copy(modelled.notes, std::back_inserter(report.notes));
  if (auto advice = calibration_advice(report.launches, *device)) report.notes.push_back(std::move(*advice));
  return report;
}

}  // namespace warpgauge
