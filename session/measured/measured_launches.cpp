#include "session/measured/measured_launches.h"

#include <algorithm>
#include <array>
#include <set>

#include "frontend/binary/elf_file.h"
#include "runtime/log/argument_pattern.h"

namespace warpgauge {
namespace {

using launch_log::Index;
using launch_log::Span;
namespace mode = launch_log::mode;

// A launch is described by the first of these runs that saw it.
constexpr std::array kModes{mode::kCounters, mode::kTimeline, mode::kLines, mode::kBranches};
constexpr size_t kMostActivities = 10'000;

void for_each_span(const ProcessLog& log, const auto& visit) {
  for (const auto& [range] : log.records.traces) {
    for (uint64_t at = 0; at < range.size; at += sizeof(Span)) {
      const auto span = read_at<Span>(log.bytes(range), at);
      if (span.end >= span.start && span.kind <= ActivityKind::memset) visit(span);
    }
  }
}

// A process's logs in the order of kModes. Between runs, a process is known by its rank and its place in line.
using Process = std::pair<std::optional<int>, size_t>;

std::map<Process, std::vector<const ProcessLog*>> by_process(std::span<const ProcessLog> logs) {
  std::map<Process, std::vector<const ProcessLog*>> processes;
  for (const std::string_view wanted : kModes) {
    std::map<std::optional<int>, size_t> seen;
    for (const ProcessLog& log : logs) {
      if (log.mode() == wanted && !log.records.gpus.empty())
        processes[{log.rank(), seen[log.rank()]++}].push_back(&log);
    }
  }
  return processes;
}

// A function that is not inlined lies within its kernel's code, under a name of its own.
std::map<std::string, uint32_t> functions_in(const ProcessLog& log, const launch_log::KernelRecord& kernel) {
  std::map<std::string, uint32_t> starts{{kernel.symbol, 0}};
  const auto elf = kernel.cubin ? read_elf(log.bytes(*kernel.cubin)) : ElfFile{};
  if (!elf) return starts;
  const auto section = elf->section_index.find(".text." + kernel.symbol);
  for (const ElfSymbol& symbol : elf->symbols) {
    if (section != elf->section_index.end() && symbol.section == section->second) starts[symbol.name] = symbol.value;
  }
  return starts;
}

SampleCounts samples_of(const ProcessLog& log, const launch_log::KernelRecord& kernel) {
  const auto starts = functions_in(log, kernel);
  SampleCounts counts;
  for (const auto& [symbol, checksum, stalls] : log.records.samples) {
    const auto start = starts.find(symbol);
    if (start == starts.end() || kernel.checksum.value_or(checksum) != checksum) continue;
    for (const auto& [reason, offsets] : stalls) {
      for (const auto& [offset, count] : offsets) counts[start->second + offset][reason] += count;
    }
  }
  return counts;
}

class Merger {
 public:
  explicit Merger(std::span<const ProcessLog> logs) {
    for (const ProcessLog& log : logs) {
      for (const auto& [id, message] : log.records.notes) note_from_log(id, message, log.mode());
      if (log.mode() != mode::kTimeline) continue;
      for_each_span(log, [&](const Span& span) { origin_ = std::min(origin_, span.start); });
    }
  }

  void add_process(Worker worker, const std::vector<const ProcessLog*>& runs) {
    worker_ = worker;
    earlier_.clear();
    for (const ProcessLog* log : runs) {
      const std::vector<std::optional<size_t>> places = place_launches(*log);
      add_readings(*log, places);
      add_durations(*log, places);
      if (log->mode() == mode::kLines && log->records.traces.empty()) add_samples(*log, places);
      if (log->mode() == mode::kTimeline) add_timelines(*log, places);
    }
  }

  MeasuredLaunches finish() { return std::move(result_); }

 private:
  using Kind = std::tuple<int, std::string, Dim3, Dim3, uint32_t>;
  using Places = std::span<const std::optional<size_t>>;

  static Kind kind_of(const ProcessLog& log, const launch_log::LaunchRecord& record) {
    return {record.device.value_or(0), log.records.kernels[record.kernel].symbol, record.shape.grid, record.shape.block,
            record.shape.dynamic_shared_bytes};
  }

  void note(Note added) {
    if (std::ranges::count(result_.notes, added) == 0) result_.notes.push_back(std::move(added));
  }

  void note_from_log(const std::string& id, const std::string& message, std::string_view run) {
    if (id == launch_log::kCannotMeasure) return note({id, "some launches were not measured: " + message});
    if (id != launch_log::kNoPermission && id != launch_log::kCountersBusy && id != launch_log::kNoCounters) {
      return note({id, message});
    }
    note({id, fmt::format("launches were only traced, without {}: {}", run == mode::kLines ? "PC samples" : "counters",
                          message)});
  }

  bool on_reported_gpu(const ProcessLog& log, int device) {
    const auto gpu = std::ranges::find(log.records.gpus, device, &launch_log::GpuRecord::device);
    if (gpu == log.records.gpus.end()) return false;
    if (!result_.gpu) result_.gpu = *gpu;
    if (gpu->name == result_.gpu->name) return true;
    note({"other-gpu", fmt::format("launches on the {} are left out; CUDA_VISIBLE_DEVICES selects it", gpu->name)});
    return false;
  }

  // Of an earlier run's records of a kernel and shape: the nth or else the last, unless another has closer arguments.
  size_t counterpart(const launch_log::LaunchRecord& record, std::span<const size_t> known, size_t nth) const {
    const auto pattern = without_addresses(record.arguments);
    const auto distance = [&](size_t place) {
      return distance_between(pattern, without_addresses(result_.launches[place].record().arguments));
    };
    const size_t in_turn = known[std::min(nth, known.size() - 1)];
    if (distance(in_turn) == 0) return in_turn;
    const size_t nearest = std::ranges::min(known, {}, distance);
    return distance(nearest) < distance(in_turn) ? nearest : in_turn;
  }

  std::vector<std::optional<size_t>> place_launches(const ProcessLog& log) {
    std::vector<std::optional<size_t>> places(log.records.launches.size());
    std::map<Kind, std::vector<size_t>> added;
    std::map<Kind, size_t> seen;
    for (Index i = 0; i < places.size(); ++i) {
      const Kind kind = kind_of(log, log.records.launches[i]);
      const int device = std::get<int>(kind);
      if (!on_reported_gpu(log, device)) continue;
      if (const auto known = earlier_.find(kind); known != earlier_.end()) {
        places[i] = counterpart(log.records.launches[i], known->second, seen[kind]++);
        continue;
      }
      places[i] = added[kind].emplace_back(result_.launches.size());
      result_.launches.push_back({&log, i, {worker_.process, worker_.rank, device}});
    }
    if (!earlier_.empty() && !added.empty()) {
      note({"runs-differ", "the runs did not all make the same launches, so some have only part of the figures"});
    }
    earlier_.merge(added);
    if (!result_.gpu && places.empty() && !log.records.traces.empty()) result_.gpu = log.records.gpus.front();
    return places;
  }

  void add_readings(const ProcessLog& log, Places places) {
    for (const auto& [launch, metrics] : log.records.readings) {
      if (!places[launch]) continue;
      auto& reading = result_.launches[*places[launch]].reading;
      if (!reading) reading.emplace();
      reading->insert(metrics.begin(), metrics.end());
    }
  }

  // A launch is timed by one run only. The timeline's disturbs least and misses none.
  void add_durations(const ProcessLog& log, Places places) {
    std::map<size_t, std::pair<Spread, Spread>> durations_and_clocks;
    for_each_span(log, [&](const Span& span) {
      if (span.launch >= places.size() || !places[span.launch]) return;
      auto& [durations, clocks] = durations_and_clocks[*places[span.launch]];
      durations += Spread::of(static_cast<double>(span.end - span.start) / 1000);
      if (span.sm_clock > 0) clocks += Spread::of(span.sm_clock);
    });
    for (const auto& [kind, members] : earlier_) {
      const auto is_timed = [&](size_t place) { return result_.launches[place].traced.has_value(); };
      const auto timed_now = [&](size_t place) { return durations_and_clocks.contains(place); };
      if (log.mode() != mode::kTimeline && std::ranges::any_of(members, is_timed)) continue;
      if (std::ranges::none_of(members, timed_now)) continue;
      for (const size_t place : members) {
        const auto& [durations, clocks] = durations_and_clocks[place];
        result_.launches[place].traced = durations.timed > 0 ? std::optional(durations) : std::nullopt;
        result_.launches[place].traced_clock = clocks.timed > 0 ? std::optional(clocks.mean) : std::nullopt;
      }
    }
  }

  void add_samples(const ProcessLog& log, Places places) {
    std::map<Index, std::map<Kind, size_t>> first_of_each_shape;
    for (Index i = 0; i < places.size(); ++i) {
      const auto& record = log.records.launches[i];
      if (places[i]) first_of_each_shape[record.kernel].try_emplace(kind_of(log, record), *places[i]);
    }
    for (const auto& [kernel, shapes] : first_of_each_shape) {
      const SampleCounts samples = samples_of(log, log.records.kernels[kernel]);
      for (const auto& [kind, place] : shapes) {
        result_.launches[place].samples = samples;
        result_.launches[place].samples_span_shapes = shapes.size() > 1;
      }
    }
  }

  void add_timelines(const ProcessLog& log, Places places) {
    std::map<int, std::vector<Activity>> of_device;
    for_each_span(log, [&](const Span& span) {
      Activity activity{span.kind, static_cast<double>(span.start - origin_) / 1000,
                        static_cast<double>(span.end - span.start) / 1000, span.stream};
      if (span.launch < places.size()) activity.launch = places[span.launch];
      if (span.kind != ActivityKind::kernel) activity.bytes = span.bytes;
      activity.pageable = span.pageable != 0;
      of_device[static_cast<int>(span.device)].push_back(activity);
    });
    for (auto& [device, activities] : of_device) {
      result_.timelines.push_back(
          timeline_of({worker_.process, worker_.rank, device}, std::move(activities), kMostActivities));
    }
  }

  MeasuredLaunches result_;
  uint64_t origin_ = UINT64_MAX;
  Worker worker_;
  std::map<Kind, std::vector<size_t>> earlier_;  ///< Of this process: places in the result.
};

}  // namespace

MeasuredLaunches merge_logs(std::span<const ProcessLog> logs) {
  Merger merger(logs);
  int number = 0;
  for (const auto& [process, runs] : by_process(logs)) merger.add_process({number++, process.first}, runs);
  return merger.finish();
}

}  // namespace warpgauge
