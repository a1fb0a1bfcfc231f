#include "runtime/measure/recorder.h"

#include "runtime/log/argument_pattern.h"

namespace warpgauge::measure {
namespace {

// A reading that nobody wants costs 0.75 ms and a stop and start 20 ms, so short gaps are measured through.
constexpr int kLongestGap = 16;

constexpr int kTicksToDrain = 2, kTicksToRelease = 10, kTicksToRetry = 15;

}  // namespace

Recorder::Recorder(Instruments instruments, guest::LogWriter& log, Selection selection)
    : instruments_(std::move(instruments)),
      log_(log),
      selection_(std::move(selection)),
      trace_log_(log, selection_, instruments_.add_kernel) {}

Recorder::Group& Recorder::group_of(const LaunchCall& call) {
  const auto [entry, is_new] = groups_.try_emplace({call.kernel, call.shape});
  Group& group = entry->second;
  if (is_new) {
    group = {selection_.selects(call.symbol), selection_.communicates(call.symbol)};
    if (group.selected && group.communicates && has_counters()) {
      log_.note("communication",
                "kernels that communicate are only traced, since they could hang if run alone. They wait for partners "
                "that counters slow down; --timeline times them undisturbed");
    }
  }
  return group;
}

void Recorder::trace() {
  if (tracing_ || !may_trace_) return;
  if (const Status started = instruments_.tracer.start(); started) {
    tracing_ = has_traced_ = true;
  } else {
    may_trace_ = false;
    log_.note(launch_log::kCannotMeasure, started.error().message);
  }
}

bool Recorder::ensure_counting(Context context) {
  if (counting_ && context_ == context) return true;
  if (capturing() || !instruments_.is_quiet()) return false;
  if (context_ != context) release_counters();
  if (std::exchange(tracing_, false)) {
    instruments_.tracer.stop(context);
    save_trace();
  }
  context_ = context;
  const std::optional<Refusal> refusal = instruments_.counters->start(context);
  if (!refusal) return counting_ = true;
  log_.note(refusal->id, refusal->message);
  release_counters();
  refused_ = true;
  if (refusal->id == launch_log::kCountersBusy && retries_left_-- > 0) ticks_to_retry_ = kTicksToRetry;
  return false;
}

Recorder::Ticket Recorder::before_launch(const LaunchCall& call) {
  Group& group = group_of(call);
  Ticket ticket{&group, call.correlation, group.communicates};
  const bool due = group.selected && !group.communicates && has_counters() && group.measured < selection_.launches;
  unwanted_in_a_row_ = due ? 0 : std::min(unwanted_in_a_row_ + 1, kLongestGap + 1);
  if (unwanted_in_a_row_ > kLongestGap || group.communicates) drain();
  ticket.wants_reading = due && ensure_counting(call.context);
  ticket.exclusive = counting_ && context_ == call.context;
  if (ticket.wants_reading) ticks_since_reading_ = 0;

  const bool only_traced = group.communicates || !has_counters();
  ticket.own_record = ticket.wants_reading || group.latest.empty() ||
                      (only_traced && group.measured + group.recorded < selection_.launches);
  if (group.selected && !counting_) trace();
  if (tracing_) trace_log_.expect(call.correlation);
  ticket.traced = tracing_;
  return ticket;
}

// A persistent kernel has one shape for every size of its problem, so other arguments get another record. A counter or
// a seed would give one to each launch, so past a limit a launch counts with the one that it is most like.
launch_log::Index Recorder::record_for(const Ticket& ticket, std::vector<Bytes> pattern,
                                       const std::function<launch_log::LaunchRecord()>& describe) {
  constexpr size_t kMostPatterns = 16;
  Group& group = *ticket.group;
  if (ticket.own_record) ++(ticket.wants_reading ? group.measured : group.recorded);
  const auto same = group.latest.find(pattern);
  if (ticket.own_record || (same == group.latest.end() && group.latest.size() < kMostPatterns))
    return group.latest[std::move(pattern)] = log_.add(describe());
  if (same != group.latest.end()) return same->second;
  std::pair nearest{SIZE_MAX, launch_log::Index{}};
  for (const auto& [known, record] : group.latest)
    nearest = std::min(nearest, {distance_between(known, pattern), record});
  return nearest.second;
}

void Recorder::after_launch(const Ticket& ticket, bool succeeded, const std::function<std::vector<Bytes>()>& arguments,
                            const std::function<launch_log::LaunchRecord()>& describe) {
  if (ticket.exclusive) pending_.emplace_back();
  if (!succeeded) {
    if (ticket.traced) trace_log_.forget(ticket.correlation);
    if (ticket.exclusive) drain(true);
    return;
  }
  std::optional<launch_log::Index> record;
  const size_t patterns = ticket.group->latest.size();
  if (ticket.group->selected) log_.count(record.emplace(record_for(ticket, without_addresses(arguments()), describe)));
  if (ticket.traced) trace_log_.resolve(ticket.correlation, record.value_or(launch_log::Span::kNoLaunch));
  // Nothing else times a new record while the counters run.
  if (ticket.wants_reading || (ticket.exclusive && ticket.group->latest.size() > patterns)) pending_.back() = record;
  if (ticket.exclusive && pending_.size() == instruments_.counters->capacity()) drain();
}

void Recorder::before_graph_launch(std::span<GraphKernel> kernels) {
  drain();
  trace();
  for (GraphKernel& kernel : kernels) {
    if (!kernel.record && has_counters()) {
      log_.note("graph", "kernels in CUDA graphs are traced, without counters; launch them on a stream to get those");
    }
    if (!kernel.record) kernel.record = trace_log_.expect_in_graph(kernel.symbol, kernel.launch);
    if (!tracing_) log_.count(*kernel.record, kernel.nodes);
  }
}

void Recorder::drain(bool last_may_be_absent) {
  if (!std::exchange(counting_, false)) return;
  auto launches = std::exchange(pending_, {});
  auto readings = instruments_.counters->stop();
  if (!readings) {
    log_.note("readings-lost", readings.error().message);
    return;
  }
  if (last_may_be_absent && readings->size() + 1 == launches.size()) launches.pop_back();
  // Readings carry no name. If their number is off, none of them can be trusted to be whose it seems.
  if (readings->size() != launches.size()) {
    log_.note("readings-lost", fmt::format("CUPTI gave {} readings for {} launches, so they were dropped",
                                           readings->size(), launches.size()));
    return;
  }
  for (size_t i = 0; i < launches.size(); ++i) {
    if (launches[i]) log_.add(launch_log::ReadingRecord{*launches[i], std::move((*readings)[i])});
  }
}

void Recorder::save_trace() {
  if (has_traced_ && !counting_ && !capturing()) trace_log_.write(instruments_.tracer.take(false));
}

void Recorder::after_wait() {
  if (counting_ && for_draining_.is_left()) for_draining_.spend_on([&] { drain(); });
  if (tracing_ && for_saving_trace_.is_left()) for_saving_trace_.spend_on([&] { save_trace(); });
}

void Recorder::tick() {
  if (ticks_to_retry_ == 1) refused_ = false;
  if (ticks_to_retry_ > 0) --ticks_to_retry_;
  if (capturing()) return;
  ++ticks_since_reading_;
  if (ticks_since_reading_ >= kTicksToDrain) drain();
  if (ticks_since_reading_ >= kTicksToRelease && context_ && instruments_.is_quiet()) release_counters();
  save_trace();
}

void Recorder::capture_begins() {
  drain();
  ++captures_;
}

void Recorder::capture_ends() { captures_ = std::max(captures_ - 1, 0); }

void Recorder::release_counters() {
  if (!context_) return;
  drain();
  instruments_.counters->release();
  context_.reset();
}

void Recorder::release(Context context) {
  if (context_ == context) release_counters();
  save_trace();
}

void Recorder::finish() {
  release_counters();
  if (has_traced_) trace_log_.write(instruments_.tracer.take(true));
}

}  // namespace warpgauge::measure
