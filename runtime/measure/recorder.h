// Decides which launches of a running program to count and which to trace, and matches the results to them.
// Calls must not overlap. Nothing may come between before_launch() and after_launch() if the ticket is exclusive.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "runtime/measure/allowance.h"
#include "runtime/measure/trace_log.h"

namespace warpgauge::measure {

struct Instruments {
  Counters* counters = nullptr;  ///< Null in a run that only traces.
  Tracer& tracer;
  /// Whether no launch is under way on another thread, and no kernel that communicates is running. It may wait a
  /// little.
  std::function<bool()> is_quiet;
  TraceLog::AddKernel add_kernel;
};

struct LaunchCall {
  Context context = nullptr;
  uint64_t kernel = 0;  ///< Tells kernels apart, and the devices that they run on.
  std::string_view symbol;
  LaunchShape shape;
  uint32_t correlation = 0;
};

struct GraphKernel {
  std::string symbol;
  launch_log::LaunchRecord launch;
  uint64_t nodes = 1;
  std::optional<launch_log::Index> record;  ///< Once the graph has been launched.
};

class Recorder {
  struct Group;

 public:
  struct Ticket {
    Group* group = nullptr;
    uint32_t correlation = 0;
    bool communicates = false;
    bool own_record = false;
    bool wants_reading = false;
    bool exclusive = false;  ///< It gives a reading, wanted or not, and readings are matched by their order.
    bool traced = false;
  };

  /// tick() is due this often.
  static constexpr std::chrono::milliseconds kTick{100};

  Recorder(Instruments instruments, guest::LogWriter& log, Selection selection);

  const Selection& selection() const { return selection_; }

  /// Begins the trace, unless it has begun. It lasts until counters are needed.
  void trace();
  /// Not under PC sampling: warps that wait in the code which a trace adds, up to 45% of all, would go unseen.
  void allow_trace(bool allowed) { may_trace_ = allowed; }

  Ticket before_launch(const LaunchCall& call);
  /// `describe` is called only for a launch that gets a record of its own.
  void after_launch(const Ticket& ticket, bool succeeded, const std::function<std::vector<Bytes>()>& arguments,
                    const std::function<launch_log::LaunchRecord()>& describe);
  /// Counters give nothing for a graph, so it is traced.
  void before_graph_launch(std::span<GraphKernel> kernels);

  /// Writes the results so far. A program waits for its kernels before it ends, so doing this whenever it waits
  /// keeps them safe from _exit and crashes. If it waits very often, only some of the calls do anything.
  void after_wait();
  /// The same for a program that waits in other ways. It also leaves idle counters to other processes.
  void tick();

  /// Reading counters waits for the device, which would invalidate a capture on any stream.
  void capture_begins();
  void capture_ends();
  bool capturing() const { return captures_ > 0; }

  /// The context is about to be destroyed.
  void release(Context context);
  void finish();

 private:
  struct Group {
    bool selected = false;
    bool communicates = false;
    uint64_t recorded = 0;  ///< Launches that got a record of their own, while there were no counters.
    uint64_t measured = 0;
    /// For some arguments, without their addresses: the latest record. It counts the launches that get none.
    std::map<std::vector<Bytes>, launch_log::Index> latest;
  };

  Group& group_of(const LaunchCall& call);
  launch_log::Index record_for(const Ticket& ticket, std::vector<Bytes> pattern,
                               const std::function<launch_log::LaunchRecord()>& describe);
  bool has_counters() const { return instruments_.counters != nullptr && !refused_; }
  bool ensure_counting(Context context);
  void drain(bool last_may_be_absent = false);
  void release_counters();
  void save_trace();

  Instruments instruments_;
  guest::LogWriter& log_;
  Selection selection_;
  TraceLog trace_log_;
  std::map<std::pair<uint64_t, LaunchShape>, Group> groups_;

  std::optional<Context> context_;  ///< That the counters are attached to.
  bool counting_ = false;
  bool refused_ = false;
  int retries_left_ = 3;
  int ticks_to_retry_ = 0;
  /// For each launch since the counters started: its record, if its reading is wanted.
  std::vector<std::optional<launch_log::Index>> pending_;
  int unwanted_in_a_row_ = 0;
  int ticks_since_reading_ = 0;
  int captures_ = 0;

  bool tracing_ = false;
  bool has_traced_ = false;
  bool may_trace_ = true;
  Allowance for_draining_{std::chrono::seconds(1), 0.1};
  Allowance for_saving_trace_{std::chrono::milliseconds(10), 0.03};
};

}  // namespace warpgauge::measure
