#include "model/findings/findings.h"

#include <algorithm>
#include <array>

#include "core/text.h"
#include "model/findings/triton_terms.h"
// Each rule is a header, so that all of them cost the build one translation unit.
#include "model/findings/rules/atomic_contention.h"
#include "model/findings/rules/bank_conflict.h"
#include "model/findings/rules/block_imbalance.h"
#include "model/findings/rules/block_limit.h"
#include "model/findings/rules/constant_divergence.h"
#include "model/findings/rules/dispatch_bound.h"
#include "model/findings/rules/divergent_barrier.h"
#include "model/findings/rules/divergent_branch.h"
#include "model/findings/rules/divergent_loop.h"
#include "model/findings/rules/double_precision.h"
#include "model/findings/rules/few_stages.h"
#include "model/findings/rules/grid_too_small.h"
#include "model/findings/rules/integer_division.h"
#include "model/findings/rules/kernel_aborts.h"
#include "model/findings/rules/launch_fails.h"
#include "model/findings/rules/local_memory.h"
#include "model/findings/rules/low_reuse.h"
#include "model/findings/rules/misaligned_access.h"
#include "model/findings/rules/narrow_access.h"
#include "model/findings/rules/no_tensor_cores.h"
#include "model/findings/rules/out_of_bounds.h"
#include "model/findings/rules/parameter_copy.h"
#include "model/findings/rules/partial_warp.h"
#include "model/findings/rules/ragged_tile.h"
#include "model/findings/rules/register_limit.h"
#include "model/findings/rules/shared_memory_limit.h"
#include "model/findings/rules/tail_wave.h"
#include "model/findings/rules/uncoalesced_access.h"
#include "model/findings/rules/warp_imbalance.h"
#include "model/findings/rules/warp_sync_mask.h"

namespace warpgauge {
namespace {

using namespace findings;

struct FindingRule {
  FindingKind kind;
  Verdict (*apply)(const Evidence&);  ///< Null for a finding that is made elsewhere.
};

constexpr auto kRules = std::to_array<FindingRule>({
    {{"launch-fails", "The runtime will refuse the launch."}, launch_fails},
    {{"divergent-barrier", "Only some threads of a block reach a barrier."}, divergent_barrier},
    {{"out-of-bounds", "A thread reads or writes outside its memory."}, out_of_bounds},
    {{"misaligned-access", "An address is no multiple of the width of its access."}, misaligned_access},
    {{"warp-sync-mask", "A shuffle, vote or warp barrier names lanes that never call it."}, warp_sync_mask},
    {{"kernel-aborts", "A thread fails an assertion, or traps."}, kernel_aborts},
    {{"grid-too-small", "The grid leaves much of the GPU idle."}, grid_too_small},
    {{"tail-wave", "A last, part-filled wave of blocks keeps the GPU waiting."}, tail_wave},
    {{"partial-warp", "The block size leaves lanes of a warp empty."}, partial_warp},
    {{"register-limit", "Registers limit the blocks that an SM holds."}, register_limit},
    {{"shared-memory-limit", "Shared memory limits the blocks that an SM holds."}, shared_memory_limit},
    {{"block-limit", "Blocks are so small that an SM runs out of block slots."}, block_limit},
    {{"dispatch-bound", "Blocks end sooner than the GPU can start them."}, dispatch_bound},
    {{"block-imbalance", "Some blocks run much longer than the others."}, block_imbalance},
    {{"warp-imbalance", "A few slow warps keep their whole blocks resident."}, warp_imbalance},
    {{"divergent-branch", "A branch splits warps."}, divergent_branch},
    {{"divergent-loop", "The lanes of a warp leave a loop at different times."}, divergent_loop},
    {{"uncoalesced-access", "A warp's global access moves much more memory than it uses."}, uncoalesced_access},
    {{"bank-conflict", "The lanes of a shared-memory access collide in its banks."}, bank_conflict},
    {{"local-memory", "Spills or an indexed array live in local memory."}, local_memory},
    {{"atomic-contention", "Many threads update a few addresses, one after another."}, atomic_contention},
    {{"constant-divergence", "The lanes of a warp read different constants."}, constant_divergence},
    {{"double-precision", "Float data is promoted to double by a literal or a function."}, double_precision},
    {{"integer-division", "Integers are divided by a run-time value."}, integer_division},
    {{"narrow-access", "A stream moves too few bytes in each access."}, narrow_access},
    {{"parameter-copy", "Every thread copies a large parameter to local memory."}, parameter_copy},
    {{"low-reuse", "The same data is fetched again and again."}, low_reuse},
    {{"no-tensor-cores", "A matrix product is done without the tensor cores."}, no_tensor_cores},
    {{"few-stages", "The tensor cores wait for tiles that are asked for too late."}, few_stages},
    {{"ragged-tile", "A matrix does not fill the tiles at its edges."}, ragged_tile},
    {{"impossible-reading", "A profiler's reading cannot be true."}, nullptr},
});

std::vector<Finding> apply_rules(const Evidence& evidence) {
  const LaunchReport& report = evidence.report;
  const bool ruled_out = evidence.doubts(Doubt::Kind::ruled_out);
  const Note* ordinary = find_note(report.notes, Doubt::Kind::ordinary_value);
  std::vector<Finding> found;
  for (const auto& [kind, apply] : kRules) {
    Verdict finding = apply != nullptr ? apply(evidence) : std::nullopt;
    if (!finding) continue;
    finding->id = kind.id;
    if (!finding->location.known()) finding->location = evidence.default_location();
    if (evidence.launch != nullptr && is_triton(*evidence.launch)) put_in_triton_terms(evidence, *finding);
    if (ruled_out) finding->severity = Severity::note;
    if (finding->severity == Severity::error && ordinary != nullptr && ordinary->doubt && ordinary->doubt->steers_path)
      finding = on_invented_data(std::move(*finding));
    found.push_back(std::move(*finding));
    // Nothing else matters about a launch that does not start.
    if (!report.failure.empty()) break;
  }
  std::ranges::stable_sort(
      found, {}, [](const Finding& finding) { return std::pair(finding.severity, -finding.saving_us.value_or(0)); });
  return found;
}

bool comment_silences(std::string_view text, std::string_view id) {
  constexpr std::string_view kMark = "warpgauge: ignore";
  const size_t mark = text.find(kMark), comment = std::min({text.find("//"), text.find("/*"), text.find("# ")});
  if (mark == std::string_view::npos || comment > mark) return false;
  std::string_view rest = text.substr(mark + kMark.size());
  rest = trim(rest.substr(0, rest.find("*/")));
  const auto words = [](std::string_view list) { return split(list, " \t,;:=()[]"); };
  if (rest.starts_with('(') || rest.starts_with('['))
    return std::ranges::count(words(rest.substr(0, rest.find_first_of(")]"))), id) > 0;
  // Without brackets, a word with a hyphen inside is a finding's id, spelled rightly or not, and so is the gate's
  // `slower`. Other words give a reason.
  const auto loose = words(rest);
  const auto first = std::ranges::find_if_not(loose, &std::string_view::empty);
  const bool names_ids = first != loose.end() && (first->find('-', 2) != std::string_view::npos || *first == "slower");
  return !names_ids || std::ranges::count(loose, id) > 0;
}

}  // namespace

std::vector<Finding> diagnose(const LaunchReport& report, Predictor& predictor, const WhatIfs& what_ifs) {
  return apply_rules(Evidence(report, predictor, what_ifs));
}

std::vector<Finding> findings_by_threshold(const LaunchReport& report, const Device* device, const Launch* launch) {
  return apply_rules(Evidence(report, device, launch));
}

std::vector<FindingKind> finding_kinds() {
  std::vector<FindingKind> kinds(kRules.size());
  std::ranges::transform(kRules, kinds.begin(), &FindingRule::kind);
  return kinds;
}

Result<std::vector<std::string>> parse_finding_ids(std::string_view list, std::vector<std::string> known) {
  std::vector<std::string> ids;
  for (const FindingRule& rule : kRules) known.emplace_back(rule.kind.id);
  for (const std::string_view word : split(list, ",")) {
    std::string_view id = trim(word);
    consume(id, "warpgauge-");
    if (id.empty()) continue;
    if (std::ranges::count(known, id) == 0) {
      return bad_input("there is no finding '{}'; did you mean '{}'?", id, nearest(id, known));
    }
    ids.emplace_back(id);
  }
  return ids;
}

bool is_silenced(std::string_view source, int line, std::string_view id) {
  if (source.find("warpgauge: ignore") == std::string_view::npos) return false;
  const auto lines = split(source, "\n");
  if (line < 1 || line > std::ssize(lines)) return false;
  const std::string_view above = line > 1 ? trim(lines[line - 2]) : "";
  return comment_silences(lines[line - 1], id) ||
         ((above.starts_with("//") || above.starts_with("# ")) && comment_silences(above, id));
}

}  // namespace warpgauge
