#include "model/execute/loops.h"

#include <algorithm>
#include <map>
#include <set>

namespace warpgauge {
namespace {

using Graph = std::vector<std::vector<int>>;

// Control flow within each function: calls are stepped over, and the rescue code for diverged warps is left out.
struct Functions {
  explicit Functions(const Program& program) : next(program.successors), previous(next.size()), is_entry(next.size()) {
    is_entry[0] = true;
    for (int pc = 0; pc < std::ssize(next); ++pc) {
      const Op& op = program.ops[pc];
      for (const int callee : op.flow == Flow::call ? std::span(next[pc]) : std::span<int>())
        is_entry[callee] = is_entry[callee] || callee != pc + 1;
      if (op.flow == Flow::call || op.flow == Flow::branch_if_divergent) next[pc] = {pc + 1};
      if (op.flow == Flow::branch_if_converged) next[pc] = {static_cast<int>(op.offset)};
      if (op.flow == Flow::ret) next[pc] = is_guarded(op) ? std::vector{pc + 1} : std::vector<int>{};
    }
    std::vector<int> pending;
    std::vector<bool> reached = is_entry;
    for (int pc = 0; pc < std::ssize(next); ++pc) {
      if (is_entry[pc]) pending.push_back(pc);
    }
    while (!pending.empty()) {
      const int pc = pending.back();
      pending.pop_back();
      for (const int to : next[pc]) {
        previous[to].push_back(pc);
        if (!reached[to]) pending.push_back(to);
        reached[to] = true;
      }
    }
  }

  Graph next;
  Graph previous;
  std::vector<bool> is_entry;
};

// The ops that reach a jump back to `head` without passing it. If an entry does, the jump is no loop.
std::vector<int> natural_body(const Functions& functions, int head) {
  std::vector<int> body;
  std::vector<bool> inside(functions.next.size());
  inside[head] = true;
  for (const int latch : functions.previous[head]) {
    if (latch < head) continue;
    std::vector<int> found;
    if (!inside[latch]) found.push_back(latch);
    inside[latch] = true;
    size_t done = 0;
    for (; done < found.size() && !functions.is_entry[found[done]]; ++done) {
      for (const int from : functions.previous[found[done]]) {
        if (!inside[from]) found.push_back(from);
        inside[from] = true;
      }
    }
    if (done < found.size()) {
      for (const int pc : found) inside[pc] = false;
    } else {
      body.insert(body.end(), found.begin(), found.end());
    }
  }
  if (body.empty()) return body;
  body.push_back(head);
  std::ranges::sort(body);
  return body;
}

class LoopAnalysis {
 public:
  LoopAnalysis(const Program& program, const Functions& functions, Loop& loop)
      : program_(program), functions_(functions), loop_(loop) {}

  void run(const std::vector<Loop>& all) {
    std::vector<bool> nested(loop_.body.size());
    for (const Loop& other : all) {
      loop_.is_inner |= other.head != loop_.head && std::ranges::binary_search(other.body, loop_.head);
      if (other.head == loop_.head || place_of(other.head) < 0) continue;
      loop_.has_inner_loop = true;
      for (const int pc : other.body) {
        if (place_of(pc) >= 0) nested[place_of(pc)] = true;
      }
    }
    describe_body();
    slice_control(nested);
  }

 private:
  int place_of(int pc) const {
    const auto found = std::ranges::lower_bound(loop_.body, pc);
    return found != loop_.body.end() && *found == pc ? static_cast<int>(found - loop_.body.begin()) : -1;
  }

  bool is_exit(int pc) const {
    const Flow flow = program_.ops[pc].flow;
    return flow == Flow::exit || flow == Flow::trap || flow == Flow::ret ||
           std::ranges::any_of(functions_.next[pc], [&](int to) { return place_of(to) < 0; });
  }

  void describe_body() {
    std::set<Slot> rows;
    std::map<uint8_t, Slot> low_word_by_carry;
    for (const int pc : loop_.body) {
      const Op& op = program_.ops[pc];
      const OpInfo& info = program_.info[pc];
      for (const int to : functions_.next[pc]) {
        if (place_of(to) < 0) loop_.exit = to;
      }
      loop_.steady &= is_exit(pc) || (!is_guarded(op) && functions_.next[pc].size() == 1 && op.flow != Flow::call);
      loop_.has_barrier |=
          op.flow == Flow::block_barrier || op.flow == Flow::barrier_arrive || op.flow == Flow::await_phase;
      loop_.has_call |= op.flow == Flow::call;
      if (!op.needed) continue;
      for (const Slot slot : info.writes) {
        if (slot < kMostRows) rows.insert(slot);
        loop_.has_needed_store |= slot == kSharedSlot || slot == kLocalSlot;
      }
      if (!info.linear || op.dest_rows == 0) continue;
      if (op.dest_rows == 2) loop_.pairs.emplace_back(op.dest, op.dest + 1);
      const auto low = low_word_by_carry.find(op.predicates[0].index);
      if (low != low_word_by_carry.end() && program_.kernel.code[pc].has("X"))
        loop_.pairs.emplace_back(low->second, op.dest);
      low_word_by_carry[op.dest_predicates[0]] = op.dest;
    }
    loop_.rows.assign(rows.begin(), rows.end());
  }

  // The ops that every iteration runs exactly once, in order. On any path round the loop, they are those that no
  // detour from an earlier op leads past.
  std::vector<int> spine() const {
    const std::vector<int> path = path_round();
    std::vector<int> rank(loop_.body.size(), -1), result;
    for (int i = 0; i < std::ssize(path); ++i) rank[place_of(path[i])] = i;
    std::vector<bool> seen(loop_.body.size());
    int furthest = 0;
    for (int i = 0; i < std::ssize(path); ++i) {
      if (furthest <= i) result.push_back(path[i]);
      for (std::vector<int> pending = functions_.next[path[i]]; !pending.empty();) {
        const int pc = pending.back(), place = place_of(pc);
        pending.pop_back();
        if (place < 0 || (rank[place] < 0 && seen[place])) continue;
        seen[place] = true;
        furthest = std::max(furthest, pc == loop_.head ? static_cast<int>(path.size()) : rank[place]);
        if (rank[place] < 0) pending.insert(pending.end(), functions_.next[pc].begin(), functions_.next[pc].end());
      }
    }
    return result;
  }

  std::vector<int> path_round() const {
    std::vector<int> came_from(loop_.body.size(), -1), queue{loop_.head}, path;
    for (size_t i = 0; i < queue.size() && path.empty(); ++i) {
      for (const int to : functions_.next[queue[i]]) {
        if (to == loop_.head) path = {queue[i]};
        if (to == loop_.head || place_of(to) < 0 || came_from[place_of(to)] >= 0) continue;
        came_from[place_of(to)] = queue[i];
        queue.push_back(to);
      }
    }
    while (!path.empty() && path.back() != loop_.head) path.push_back(came_from[place_of(path.back())]);
    std::ranges::reverse(path);
    return path;
  }

  bool can_replay(int pc) const {
    const OpInfo& info = program_.info[pc];
    const Op& op = program_.ops[pc];
    const bool plain_load = op.space != Space::none && op.access == AccessKind::load && !info.polls;
    return info.known && !info.cross_lane && op.run != nullptr && (op.space == Space::none || plain_load || info.spill);
  }

  void slice_control(const std::vector<bool>& nested) {
    const int size = static_cast<int>(loop_.body.size());
    std::vector<SlotSet> live_before(size);
    std::vector<bool> in_slice(size), exits(size);
    for (int place = 0; place < size; ++place) exits[place] = is_exit(loop_.body[place]);
    for (bool changed = true; std::exchange(changed, false);) {
      for (int place = size - 1; place >= 0; --place) {
        const int pc = loop_.body[place];
        SlotSet live;
        for (const int to : functions_.next[pc]) {
          if (const int next = place_of(to); next >= 0) live |= live_before[next];
        }
        in_slice[place] = step_back(program_, pc, live);
        // A loop that reloads its bound is taken not to overwrite it.
        live.reset(kGlobalSlot);
        for (const Slot slot : exits[place] ? std::span(program_.info[pc].steers) : std::span<const Slot>())
          live.set(slot);
        changed |= std::exchange(live_before[place], live) != live;
      }
    }
    for (const int pc : spine()) {
      if (in_slice[place_of(pc)] && !nested[place_of(pc)] && can_replay(pc)) loop_.control.push_back(pc);
    }
    loop_.predictable = std::ranges::count(in_slice, true) == std::ssize(loop_.control);
    const SlotSet& inputs = live_before[place_of(loop_.head)];
    for (Slot slot = 0; slot < kSharedSlot; ++slot) {
      if (inputs[slot]) loop_.control_inputs.push_back(slot);
    }
    find_poll(in_slice, inputs);
  }

  // Nothing marks a volatile load from shared memory. It is a poll if the loop's end depends on nothing else that
  // moves.
  void find_poll(const std::vector<bool>& in_slice, const SlotSet& inputs) {
    const bool moves = std::ranges::any_of(loop_.rows, [&](Slot row) { return inputs[row]; });
    const bool at_rest = !loop_.has_barrier && !loop_.has_needed_store && !moves;
    for (size_t place = 0; place < loop_.body.size(); ++place) {
      const int pc = loop_.body[place];
      const bool polls = program_.info[pc].polls || (at_rest && program_.ops[pc].space == Space::shared);
      if (in_slice[place] && polls) loop_.poll = pc;
    }
    loop_.polls_as_block = !program_.in_full && loop_.poll >= 0 && votes_on_flag();
    // Calls are stepped over here. If nothing else moves, the loop ends on what one of them returns.
    loop_.predictable &= loop_.poll < 0 && (moves || !loop_.has_call);
  }

  bool votes_on_flag() const {
    bool votes = false;
    for (const int pc : loop_.body) {
      const Op& op = program_.ops[pc];
      const bool accesses = op.space != Space::none && op.space != Space::constant;
      if (accesses && (op.access != AccessKind::load || !program_.info[pc].polls)) return false;
      votes |= op.flow == Flow::block_barrier && program_.kernel.code[pc].has("RED");
    }
    return votes && loop_.exit >= 0 && !loop_.has_call;
  }

  const Program& program_;
  const Functions& functions_;
  Loop& loop_;
};

}  // namespace

std::vector<Loop> find_loops(const Program& program, const std::vector<SlotSet>& needed_before) {
  const Functions functions(program);
  std::vector<Loop> loops;
  for (int head = 0; head < std::ssize(program.ops) && loops.size() < INT16_MAX; ++head) {
    if (std::ranges::none_of(functions.previous[head], [head](int from) { return from > head; })) continue;
    if (auto body = natural_body(functions, head); !body.empty())
      loops.push_back({.head = head, .body = std::move(body)});
  }
  for (Loop& loop : loops) {
    LoopAnalysis(program, functions, loop).run(loops);
    std::ranges::copy_if(loop.rows, std::back_inserter(loop.carried),
                         [&](Slot row) { return needed_before[loop.head][row]; });
  }
  return loops;
}

}  // namespace warpgauge
