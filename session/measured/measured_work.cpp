#include "session/measured/measured_work.h"

#include <algorithm>

#include "core/metric.h"
#include "runtime/log/argument_pattern.h"
#include "runtime/log/logged_launch.h"
#include "session/plan/logged_kernels.h"

namespace warpgauge {
namespace {

double time_of(const MeasuredLaunch& launch) {
  const std::string duration(metric::duration.name);
  const double each = launch.traced                                          ? launch.traced->mean
                      : launch.reading && launch.reading->contains(duration) ? launch.reading->at(duration)
                                                                             : 0;
  return each * static_cast<double>(launch.count());
}

uint64_t samples_of(const MeasuredLaunch& launch) {
  uint64_t total = 0;
  if (!launch.samples) return total;
  for (const auto& [offset, reasons] : *launch.samples) {
    for (const auto& [reason, count] : reasons) total += count;
  }
  return total;
}

Result<Launch> launch_for(const MeasuredLaunch& measured, const LoggedKernel& logged) {
  const KernelPointer kernel = WG_TRY(logged);
  if (measured.kernel().registers.value_or(kernel->resources.registers) != kernel->resources.registers) {
    return bad_input("the cubin that was captured holds another kernel of the same name");
  }
  return launch_of(*measured.log, measured.record(), kernel);
}

}  // namespace

std::vector<SameWork> group_by_work(const Workspace& workspace, std::span<const MeasuredLaunch> launches) {
  std::map<std::pair<const ProcessLog*, launch_log::BlobRange>, std::string> digests;
  std::map<std::tuple<std::string, std::string, LaunchShape, std::vector<Bytes>>, size_t> group_of;
  std::map<const ProcessLog*, std::vector<LoggedKernel>> kernels;
  std::vector<SameWork> groups;
  for (size_t i = 0; i < launches.size(); ++i) {
    const MeasuredLaunch& launch = launches[i];
    const launch_log::BlobRange cubin = launch.kernel().cubin.value_or(launch_log::BlobRange{});
    std::string& code = digests[{launch.log, cubin}];
    if (code.empty()) code = digest({text_of(launch.log->bytes(cubin))});
    const auto [entry, is_new] = group_of.try_emplace(
        {code, launch.kernel().symbol, launch.record().shape, without_addresses(launch.record().arguments)},
        groups.size());
    if (is_new) {
      if (!kernels.contains(launch.log)) kernels[launch.log] = kernels_of(workspace, *launch.log);
      groups.push_back({.launch = launch_for(launch, kernels[launch.log][launch.record().kernel])});
    }
    groups[entry->second].members.push_back(i);
    groups[entry->second].cost.first += time_of(launch);
    groups[entry->second].cost.second += samples_of(launch);
  }
  return groups;
}

}  // namespace warpgauge
