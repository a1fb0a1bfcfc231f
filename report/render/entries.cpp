#include "report/render/entries.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/numbers.h"
#include "report/compare/compare.h"
#include "report/render/launch_text.h"

namespace warpgauge {
namespace {

Value mean_of(const Spread& spread) {
  return {spread.mean, Basis::measured,
          spread.timed > 1 ? std::optional(Range{spread.least, spread.most}) : std::nullopt};
}

// Entries without a time of their own count as the mean of those that have one.
Entry merge(std::span<const LaunchReport* const> launches, LaunchReport shown) {
  double time = 0, timed = 0;
  shown.count = 0;
  for (const LaunchReport* launch : launches) {
    shown.count += launch->count;
    const auto duration = launch->metrics.get(metric::duration);
    time += duration.value_or(0) * static_cast<double>(launch->count);
    timed += duration ? static_cast<double>(launch->count) : 0;
  }
  const auto total =
      timed > 0 && !is_ruled_out(shown) ? std::optional(time / timed * static_cast<double>(shown.count)) : std::nullopt;
  return {std::move(shown), launches.size(), total};
}

// The mean of each cause. The last takes what is left, since repeats may differ in their predictions.
void average_gaps(std::span<const LaunchReport* const> launches, LaunchReport& shown) {
  shown.gap.clear();
  // A trace stands for all launches of its record, and a reading for one.
  const auto weight = [](const LaunchReport* launch) {
    return launch->conditions->timer == "trace" ? static_cast<double>(std::max<uint64_t>(launch->count, 1)) : 1;
  };
  double weights = 0;
  for (const LaunchReport* launch : launches) weights += weight(launch);
  for (const auto& [name, first] : launches.front()->gap) {
    const Value *measured = shown.metrics.find(name), *predicted = shown.predicted.find(name);
    if (measured == nullptr || predicted == nullptr) continue;
    std::vector<Part> parts;
    double left = measured->value - predicted->value;
    for (const LaunchReport* launch : launches) {
      const auto own = std::ranges::find(launch->gap, name, [](const auto& row) { return row.first; });
      for (const auto& [cause, amount] : own == launch->gap.end() ? std::vector<Part>() : own->second) {
        if (cause == "unexplained") continue;
        auto part = std::ranges::find(parts, cause, &Part::cause);
        if (part == parts.end()) part = parts.insert(part, {cause});
        part->amount += amount * weight(launch) / weights;
        left -= amount * weight(launch) / weights;
      }
    }
    parts.push_back({"unexplained", left});
    shown.gap.emplace_back(name, std::move(parts));
  }
}

// Launches of one shape may differ in their arguments, so readings stand beside the predictions of just those launches.
Metrics predicted_for_each(std::span<const LaunchReport* const> launches) {
  std::vector<LaunchReport> once(launches.size());
  std::vector<const LaunchReport*> pointers(launches.size());
  for (size_t i = 0; i < launches.size(); ++i) {
    once[i].predicted = launches[i]->predicted;
    pointers[i] = &once[i];
  }
  return mean_metrics(pointers, &LaunchReport::predicted);
}

// The counters' durations hold the launch overhead and the trace's do not, so the two are never averaged together.
void separate_timers(std::span<const LaunchReport* const> launches, Entry& entry) {
  LaunchReport& shown = entry.launch;
  std::vector<const LaunchReport*> alone, traced;
  Spread all;
  for (const LaunchReport* launch : launches) {
    if (launch->conditions) (launch->conditions->timer == "trace" ? traced : alone).push_back(launch);
    if (launch->traced) all += *launch->traced;
  }
  const auto& timed = alone.empty() ? traced : alone;
  if (timed.empty()) return;
  if (all.timed > 0) shown.traced = all;
  shown.conditions = timed.back()->conditions;
  if (std::ranges::any_of(timed,
                          [&](const auto* one) { return one->conditions->caches != shown.conditions->caches; })) {
    shown.conditions->caches =
        fmt::format("from {} to {}", timed.front()->conditions->caches, shown.conditions->caches);
    if (timed.front()->conditions->caches == timed.back()->conditions->caches) shown.conditions->caches = "varying";
  }
  if (alone.empty() && shown.traced) {
    shown.metrics.set(metric::duration, mean_of(all));
  } else if (const Metrics means = mean_metrics(timed, &LaunchReport::metrics); means.find(metric::duration)) {
    shown.metrics.set(metric::duration, *means.find(metric::duration));
  }
  if (!alone.empty()) shown.predicted = predicted_for_each(alone);
  average_gaps(timed, shown);
  if (const auto time = typical_time(shown)) entry.total_time = time->value * static_cast<double>(shown.count);
}

std::vector<Entry> measured_entries(const Report& report) {
  std::vector<Entry> entries;
  for (const auto& group : group_launches(report)) {
    Entry& entry = entries.emplace_back(merge(group, *group.front()));
    entry.launch.metrics = mean_metrics(group, &LaunchReport::metrics);
    entry.launch.predicted = mean_metrics(group, &LaunchReport::predicted);
    entry.variants = 1;
    separate_timers(group, entry);
  }
  return entries;
}

// A site that gives many different launches is shown by its costliest, and by its first that fails.
std::vector<Entry> predicted_entries(const Report& report) {
  constexpr size_t kMostOfOneSite = 6;
  const auto site_of = [](const LaunchReport& launch) {
    return std::tuple(launch.kernel.mangled, launch.site, launch.failure.empty(), is_ruled_out(launch));
  };
  const auto cost = [](const LaunchReport* launch) {
    return std::pair(launch->metrics.get(metric::duration), launch->metrics.get(metric::instructions));
  };
  std::map<std::tuple<std::string, Location, bool, bool>, std::vector<const LaunchReport*>> sites;
  for (const LaunchReport& launch : report.launches) sites[site_of(launch)].push_back(&launch);
  std::vector<Entry> entries;
  for (const LaunchReport& launch : report.launches) {
    const auto& site = sites[site_of(launch)];
    if (site.size() <= kMostOfOneSite) {
      entries.push_back(merge(std::array{&launch}, launch));
    } else if (site.front() == &launch) {
      entries.push_back(merge(site, *std::ranges::max(site, {}, cost)));
    }
  }
  return entries;
}

}  // namespace

std::vector<Entry> entries_of(const Report& report) {
  return report.origin == Origin::predicted ? predicted_entries(report) : measured_entries(report);
}

bool is_mostly_traced(const LaunchReport& launch) { return launch.traced && 2 * launch.traced->timed >= launch.count; }

std::optional<Value> typical_time(const LaunchReport& launch) {
  if (is_mostly_traced(launch)) return mean_of(*launch.traced);
  const Value* duration = launch.metrics.find(metric::duration);
  return duration != nullptr ? std::optional(*duration) : std::nullopt;
}

void rank_by_time(std::vector<Entry>& entries) {
  std::map<std::string, std::optional<double>> of_kernel;
  for (const Entry& entry : entries) {
    auto& total = of_kernel[entry.launch.kernel.name];
    if (entry.total_time) total = total.value_or(0) + *entry.total_time;
  }
  std::ranges::stable_sort(entries, std::greater{}, [&](const Entry& entry) {
    return std::tuple(!entry.launch.failure.empty() && !is_ruled_out(entry.launch), of_kernel[entry.launch.kernel.name],
                      entry.total_time, entry.launch.sampling ? entry.launch.sampling->samples : 0,
                      entry.launch.grid && entry.launch.block);
  });
}

std::vector<Entry> ranked_entries(const Report& report, size_t most) {
  std::vector<Entry> entries = entries_of(report), merged;
  rank_by_time(entries);
  if (entries.size() <= most) return entries;
  std::map<std::pair<std::string, std::string>, size_t> place_of;
  for (Entry& entry : entries) {
    const auto [place, added] = place_of.try_emplace({entry.launch.kernel.name, entry.launch.target}, merged.size());
    if (added) {
      merged.push_back(std::move(entry));
      continue;
    }
    Entry& first = merged[place->second];
    if (is_ruled_out(entry.launch)) continue;
    first.variants += entry.variants;
    first.launch.count += entry.launch.count;
    if (entry.total_time) first.total_time = first.total_time.value_or(0) + *entry.total_time;
  }
  return merged;
}

bool spans_files(const std::vector<Entry>& entries) {
  const Location* first = nullptr;
  for (const Entry& entry : entries) {
    if (!entry.launch.site.known()) continue;
    if (first == nullptr) first = &entry.launch.site;
    if (first->file != entry.launch.site.file) return true;
  }
  return false;
}

bool is_ruled_out(const LaunchReport& launch) { return has_doubt(launch.notes, Doubt::Kind::ruled_out); }

double total_time(std::span<const Entry> entries) {
  double whole = 0;
  for (const Entry& entry : entries) whole += entry.total_time.value_or(0);
  return whole;
}

Cell cell_of(const LaunchReport& launch, const Metric& metric) {
  const Value* value = launch.metrics.find(metric);
  return value != nullptr ? show_value(metric.unit, *value) : "";
}

Cell site_cell(const LaunchReport& launch, bool with_file) {
  return with_file || !launch.site.known() ? show_place(launch.site) : std::to_string(launch.site.line);
}

}  // namespace warpgauge
