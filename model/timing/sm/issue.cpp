#include "model/timing/sm/issue.h"

#include <cmath>

namespace warpgauge {
namespace {

size_t queue_depth(Port port, const Timing& timing) {
  return static_cast<int>(port == Port::products  ? timing.group_product_entries
                          : port == Port::global  ? timing.global_queue_entries
                          : port == Port::texture ? timing.texture_queue_entries
                          : port == Port::sfu     ? timing.sfu_queue_entries
                                                  : timing.shared_queue_entries);
}

Stall throttle_of(Port port) {
  if (port == Port::products) return Stall::barrier;
  if (!is_queue(port)) return Stall::math_pipe_throttle;
  return port == Port::global ? Stall::lg_throttle : port == Port::texture ? Stall::tex_throttle : Stall::mio_throttle;
}

size_t index(Port port) { return static_cast<size_t>(port); }

bool fixed_constants_fit(const SmSetup& setup) {
  int lines = 0;
  for (const OpCost& cost : setup.costs) lines = std::max(lines, cost.constant_line + 1);
  return lines * setup.timing.constant_line_bytes <= setup.timing.constant_cache_bytes;
}

}  // namespace

IssueStage::IssueStage(const SmSetup& setup, std::vector<SubCore>& sub_cores, SmTotals& totals)
    : setup_(setup),
      sub_cores_(sub_cores),
      totals_(totals),
      memory_(setup.timing, setup.traffic, setup.l1_bytes, setup.sharers, totals),
      code_(setup.timing, setup.costs.size(), setup.warm_code, totals),
      fixed_constants_(setup.timing),
      indexed_constants_(setup.timing),
      constants_fit_(fixed_constants_fit(setup)),
      operand_slack_(whole(setup.timing.operand_slack)),
      operand_read_latency_(whole(setup.timing.operand_read_latency)),
      constant_ready_(setup.costs.size()) {}

void IssueStage::charge(ResidentWarp& warp, uint32_t pc, Stall reason, Cycle until) {
  if (until <= warp.charged_until) return;
  totals_.stalls[pc][static_cast<size_t>(reason)] +=
      static_cast<double>(until - std::exchange(warp.charged_until, until));
}

void IssueStage::start(ResidentWarp& warp, Cycle now) {
  warp.last_issue = warp.charged_until = now;
  prepare(warp);
}

// The first use of a line of constants waits for memory, unless the launch brought it along. Later ones wait if the
// cache has lost it.
void IssueStage::await_constant(ResidentWarp& warp, const OpCost& cost) {
  const Timing& timing = setup_.timing;
  Cycle& first = constant_ready_[cost.constant_line];
  if (first == 0)
    first = warp.charged_until +
            whole(cost.constant_in_memory && !setup_.warm_code ? timing.dram_latency : timing.constant_miss_latency);
  if (cost.effect == Effect::constant_unit) return;
  const auto now = static_cast<double>(warp.charged_until);
  const double cached =
      constants_fit_ || cost.indexed ? 0 : fixed_constants_.read(cost.constant_bank, cost.constant_offset, now);
  charge(warp, warp.pc(), Stall::imc_miss, std::max(first, whole(cached)));
}

// Works out when the warp's next instruction has everything that it needs.
void IssueStage::prepare(ResidentWarp& warp) {
  const uint32_t pc = warp.pc();
  const OpCost& cost = setup_.costs[pc];
  if (!code_.same_stretch(pc, warp.fetched_pc))
    charge(warp, pc, Stall::no_instruction,
           whole(code_.enter(warp.fetched_pc = pc, static_cast<double>(warp.charged_until))));
  if ((cost.control.wait_mask & warp.awaiting) != 0 && !learn_phases(warp, cost.control.wait_mask)) return;
  // Nsight Compute counts a wait for products as one at a barrier.
  if (cost.effect == Effect::await_products && cost.count < std::min<uint32_t>(warp.groups, ResidentWarp::kRemembered))
    charge(warp, pc, Stall::barrier, warp.groups_done[(warp.groups - 1 - cost.count) % ResidentWarp::kRemembered]);
  for (const Stall reason : {Stall::long_scoreboard, Stall::short_scoreboard}) {
    for_each_lane(cost.control.wait_mask, [&](int number) {
      if (warp.scoreboard_stall[number] == reason) charge(warp, pc, reason, warp.scoreboard[number]);
    });
  }
  if (cost.effect == Effect::await_count &&
      cost.count < std::min<uint32_t>(warp.history_length[cost.scoreboard], ResidentWarp::kRemembered)) {
    const uint32_t awaited = warp.history_length[cost.scoreboard] - 1 - cost.count;
    charge(warp, pc, Stall::long_scoreboard, warp.history[cost.scoreboard][awaited % ResidentWarp::kRemembered]);
  }
  if (cost.constant_line >= 0) await_constant(warp, cost);
  SubCore& sub_core = sub_cores_[warp.sub_core];
  const uint64_t priority = warp.block->rank << 40 | static_cast<uint64_t>(warp.last_issue);
  sub_core.candidates[warp.place] = {warp.charged_until, priority, cost.port, &warp};
  sub_core.next_look = std::min(sub_core.next_look, warp.charged_until);
  warp.paused_before = sub_core.paused_cycles;
  warp.blocked_before = sub_core.ports[index(cost.port)].blocked;
}

// The cycles in which the warp was ready but did not issue. Its port was blocked for about the same share of them as
// of the whole time since it last issued.
void IssueStage::charge_contention(ResidentWarp& warp, const OpCost& cost, Cycle now) {
  StallCycles& stalls = totals_.stalls[warp.pc()];
  const auto waited = static_cast<double>(now - std::exchange(warp.charged_until, now + 1));
  stalls[static_cast<size_t>(Stall::selected)] += 1;
  if (waited <= 0) return;
  const SubCore& sub_core = sub_cores_[warp.sub_core];
  const double per_cycle = 1 / static_cast<double>(now - warp.last_issue);
  const double throttled =
      waited * std::min((sub_core.ports[index(cost.port)].blocked - warp.blocked_before) * per_cycle, 1.0);
  const double paused = (waited - throttled) *
                        std::min(static_cast<double>(sub_core.paused_cycles - warp.paused_before) * per_cycle, 1.0);
  stalls[static_cast<size_t>(throttle_of(cost.port))] += throttled;
  stalls[static_cast<size_t>(Stall::dispatch_stall)] += paused;
  stalls[static_cast<size_t>(Stall::not_selected)] += waited - throttled - paused;
}

// Returns when the register banks have caught up enough for the sub-core to issue again.
Cycle IssueStage::read_operands(ResidentWarp& warp, const OpCost& cost, Cycle now) {
  SubCore& sub_core = sub_cores_[warp.sub_core];
  const auto& reads = std::exchange(sub_core.last_warp, &warp) == &warp ? cost.reused_bank_reads : cost.bank_reads;
  for (size_t bank = 0; bank < reads.size(); ++bank)
    sub_core.bank_free_at[bank] = std::max(sub_core.bank_free_at[bank], now) + reads[bank];
  totals_.busy_cycles(Resource::register_banks) += (reads[0] + reads[1]) / 2.0;
  return std::max(sub_core.bank_free_at[0], sub_core.bank_free_at[1]) - operand_slack_;
}

Journey IssueStage::access_memory(ResidentWarp& warp, const OpCost& cost, double now) {
  const MemoryRequest& request = *warp.request++;
  const uint64_t age = warp.block->age;
  memory_.seniority = age == 0                                ? Seniority::oldest
                      : std::cmp_less(age, setup_.first_wave) ? Seniority::first_wave
                                                              : Seniority::later;
  const std::span lines(std::exchange(warp.line, warp.line + request.lines), request.lines);
  if (request.receivers > 0) return memory_.transfer(now, cost.mode, request, lines);
  Journey journey = memory_.request(now, cost.mode, request, lines);
  if (cost.mode.tries_store && request.space == Space::shared) journey.done = retry_swap(warp, request, journey.done);
  if (request.kind == AccessKind::copy) warp.copies_done = std::max(warp.copies_done, whole(journey.done));
  const bool writes = request.kind == AccessKind::store || request.kind == AccessKind::atomic;
  if (writes && request.space != Space::shared) warp.stores_sent = whole(journey.sent);
  return journey;
}

// A trace holds only the swaps that the warp's own lanes made fail. Those of other warps make it go round again too, so
// that one word takes one update an interval. Returns when the swap has succeeded.
double IssueStage::retry_swap(ResidentWarp& warp, const MemoryRequest& request, double done) const {
  const Access access = warp.block->trace->access_of(request);
  auto& swapped_at = warp.block->swapped_at;
  double latest = done;
  for_each_lane(access.lanes, [&](int lane) {
    latest = std::max(latest, swapped_at.get(access.addresses[lane]) + setup_.timing.shared_retry_interval);
  });
  for_each_lane(access.lanes, [&](int lane) { swapped_at[access.addresses[lane]] = latest; });
  return latest;
}

// Uniform loads at an index. Those of two words pass through a buffer of a few lines, and the others come here if their
// table outgrows the cache: either way a warp misses each line that it moves on to. Blocks are at different places in
// the table, so beyond a few they also take that buffer from each other between loads. Returns when the words are
// there.
double IssueStage::walk_table(ResidentWarp& warp, const MemoryRequest& request, double now) {
  const Timing& timing = setup_.timing;
  double cycles = 0, there = now;
  auto& recent = warp.table_lines;
  if (const auto line = static_cast<uint32_t>(request.base / ConstantCache::kBytesALine) + 1;
      std::ranges::count(recent, line) == 0) {
    std::shift_right(recent.begin(), recent.end(), 1);
    recent[0] = line;
    cycles = timing.constant_interval;
    there += timing.constant_miss_latency - timing.constant_latency;
  }
  if (request.bytes > 4) {
    const double warps_of_a_block = std::max(static_cast<double>(warp.block->warps.size()) / setup_.sub_cores, 1.0);
    const double blocks = static_cast<double>(sub_cores_[warp.sub_core].candidates.size()) / warps_of_a_block;
    const double lines = warp.block->trace->constant_span / ConstantCache::kBytesALine + 1;
    const double kept = timing.table_walk_places;
    cycles += timing.table_walk_interval * std::max(1 - kept * kept / (blocks * blocks), 0.0) *
              std::max(1 - kept / lines, 0.0);
  }
  if (cycles == 0) return there;
  totals_.busy_cycles(Resource::constant) += cycles;
  return std::max(there, constant_unit_.take(now, cycles) + cycles);
}

// A turn for each address. The result comes when the last of their lines is there.
Journey IssueStage::read_constants(ResidentWarp& warp, const OpCost& cost, double now) {
  const MemoryRequest& request = *warp.request++;
  const bool uniform = cost.port == Port::uniform;
  const double cycles = uniform ? 0 : cost.interval * static_cast<float>(request.turns);
  totals_.busy_cycles(Resource::constant) += cycles;
  const double start = uniform ? now : constant_unit_.take(now, cycles);
  double there = cost.constant_line >= 0 ? static_cast<double>(constant_ready_[cost.constant_line]) : 0;
  if (uniform && (request.bytes > 4 || warp.block->trace->constant_span > setup_.timing.constant_cache_bytes)) {
    there = std::max(there, walk_table(warp, request, now));
  } else if (request.space == Space::constant) {
    const LanePattern& pattern = warp.block->trace->patterns[request.pattern];
    ConstantCache& cache = uniform ? fixed_constants_ : indexed_constants_;
    for_each_lane(request.turns > 1 ? pattern.lanes : pattern.lanes & -pattern.lanes, [&](int lane) {
      there = std::max(there, cache.read(cost.constant_bank, request.base + pattern.offsets[lane], start));
    });
  }
  return {start, start, uniform ? there : std::max(start + cycles - cost.interval, there) + cost.latency};
}

Journey IssueStage::execute(ResidentWarp& warp, const OpCost& cost, Cycle cycle) {
  SubCore& sub_core = sub_cores_[warp.sub_core];
  const auto now = static_cast<double>(cycle);
  const bool enabled = (*warp.step & WarpTrace::kDisabled) == 0;
  const auto occupy = [&](Port port, double interval) {
    PortState& pipe = sub_core.ports[index(port)];
    pipe.block_until(now, std::max(now, pipe.free_at) + interval);
    sub_core.port_open_at[index(port)] = static_cast<Cycle>(pipe.free_at);
  };
  const auto serve = [&](Server& unit, double interval, double earliest) {
    totals_.busy_cycles(cost.resource) += interval;
    const double start = unit.take(now, interval);
    return Journey{start, start, std::max(start + interval - cost.interval, earliest) + cost.latency};
  };
  if (cost.effect == Effect::pipe) {
    occupy(cost.port, cost.interval);

    totals_.busy_cycles(cost.resource) += cost.interval;
    return {now, now, now + cost.latency};
  }
  // A memory instruction whose guard is false in every lane still takes its turn in the pipeline.
  if (!enabled && cost.resource == Resource::constant) return serve(constant_unit_, cost.interval, 0);
  if (!enabled)
    return cost.resource == Resource::l1 ? memory_.pass(now, setup_.timing.shared_interval, 1) : Journey{now, now, now};
  switch (cost.effect) {
    case Effect::sfu: return serve(sub_core.sfu, cost.interval, 0);
    case Effect::constant_unit:
      if (cost.indexed) return read_constants(warp, cost, now);
      return serve(constant_unit_, cost.interval,
                   cost.constant_line >= 0 ? static_cast<double>(constant_ready_[cost.constant_line]) : 0);
    case Effect::special_register: {
      // It queues with the accesses to memory, so a new warp learns its index late where those are backed up.
      const Journey read = serve(constant_unit_, cost.interval, 0);
      const Journey passed = memory_.pass(read.accepted, setup_.timing.bank_interval, cost.latency);
      return {read.accepted, read.sent, std::max(read.done, passed.done)};
    }
    case Effect::crossbar: return memory_.pass(now, cost.interval, cost.latency);
    case Effect::memory: return access_memory(warp, cost, now);
    case Effect::commit_copies: return {now, now, static_cast<double>(warp.copies_done)};
    case Effect::group_product: return multiply(warp, cost, now);
    case Effect::block_product: return multiply_for_block(cost, now);
    case Effect::bulk_copy: return copy_in_bulk(warp, cost, now);
    case Effect::commit_bulk: return {now, static_cast<double>(warp.bulk_sent), now};
    case Effect::phase: return {now, now, now + cost.latency};
    default: return {now, now, now};
  }
}

Cycle IssueStage::issue(ResidentWarp& warp, Cycle now) {
  SubCore& sub_core = sub_cores_[warp.sub_core];
  const uint32_t pc = warp.pc();
  const OpCost& cost = setup_.costs[pc];
  const bool enabled = (*warp.step & WarpTrace::kDisabled) == 0;
  charge_contention(warp, cost, now);
  const Cycle banks_ready = read_operands(warp, cost, now);
  sub_core.paused_until = sub_core.next_look = std::max(now + cost.dispatch_cycles, banks_ready);
  sub_core.paused_cycles += sub_core.paused_until - now - 1;
  totals_.busy_cycles(Resource::issue) += cost.dispatch_cycles;
  warp.last_issue = now;
  sub_core.holds_operands = cost.keeps_operands;
  totals_.instructions += 1;

  Journey journey;
  if (cost.effect != Effect::none) {
    journey = execute(warp, cost, now);
    if (is_queue(cost.port)) {
      PortState& queue = sub_core.ports[index(cost.port)];
      queue.enqueue(static_cast<double>(now), journey.accepted, queue_depth(cost.port, setup_.timing));
      sub_core.port_open_at[index(cost.port)] = static_cast<Cycle>(queue.free_at);
    }
    if (cost.port == Port::uniform && cost.indexed && enabled)
      charge(warp, pc, Stall::imc_miss, whole(read_constants(warp, cost, static_cast<double>(now)).done));
    warp.set_scoreboard(cost.control.write_scoreboard, whole(journey.done), cost.result_stall);
    warp.set_scoreboard(cost.control.read_scoreboard, whole(journey.sent) + operand_read_latency_, cost.result_stall);
  }

  const bool synchronises = enabled && !warp.syncs.empty() && warp.syncs.front().pc == pc;
  ++warp.step;
  const bool held = synchronises && synchronise(warp, cost, std::exchange(warp.syncs, warp.syncs.subspan(1)).front(),
                                                now, journey.done);
  if (warp.step == warp.end) {
    charge(warp, pc, Stall::drain,
           std::max(warp.stores_sent + whole(setup_.timing.drain_latency), warp.block->earliest_end));
    --warp.block->live_warps;
    sub_core.candidates[warp.place].ready = kNever;
    open_barriers(*warp.block, now);
    return warp.charged_until;
  }
  const uint32_t next = warp.pc();
  charge(warp, next, Stall::wait, now + cost.control.stall);
  // A what-if may leave steps out, which is no jump.
  if (next != pc + 1 && cost.port == Port::none)
    charge(warp, next, Stall::branch_resolving, now + whole(setup_.timing.branch_latency));
  if (cost.effect == Effect::fence && enabled) charge(warp, next, Stall::membar, now + cost.latency);
  if (held) {
    sub_core.candidates[warp.place].ready = kNever;
  } else {
    prepare(warp);
  }
  if (synchronises) open_barriers(*warp.block, now);
  return kNever;
}

}  // namespace warpgauge
