// Decides what to compile, and when.
#pragma once

#include <atomic>
#include <list>
#include <mutex>

#include "sim/jit/costs.hpp"
#include "sim/jit/engine.hpp"
#include "sim/jit/history.hpp"
#include "sim/jit/installed_code.hpp"

namespace lanewise::sim::jit {

/// The newest compiled code of a launch, which its threads share. While one compiles, the others wait.
struct SharedCode {
  History& history;
  std::mutex mutex{};
  /// Goes up before `code` changes, so a thread that sees it differ from its own must take the mutex and install anew.
  std::atomic<u64> version{0};
  /// Null once compiling has failed.
  std::shared_ptr<const CompiledRegion> code{};
  std::vector<memory::Window> allocations{};  ///< for CompiledRegion::windows
  u64 compilations = 0;
  double seconds = 0;
};

/// One for each thread.
class Tiering {
 public:
  Tiering(const Launch& launch, Engine engine, HostSimd simd, unsigned threads, SharedCode& shared,
          Interpreter& interpreter);

  /// Call it between rounds, with this thread's instructions so far and the workgroup that it has got to.
  void poll(u64 instructions, u64 workgroup) {
    if (instructions >= review_at_ || is_outdated()) [[unlikely]]
      review(instructions, workgroup);
  }

  /// Whether it has left the interpreter's steps as they were.
  [[nodiscard]] bool is_idle() const { return installed_.empty() && !interpreter_.on_bound; }

  /// Completes the interpreter's counts, and gives the instructions that compiled code ran.
  u64 finish(u64 instructions);

 private:
  enum class State : u8 {
    Starting,    ///< only for Engine::Jit: nothing has run yet
    Previewing,  ///< only for Engine::Jit: the first workgroup is being sampled
    Counting,    ///< it waits until compiling would pay
    Sampling,    ///< it will compile at the next review, if that would still pay
    Off,
  };

  struct Record {
    std::map<u32, Sampler> samplers;  ///< by Op
    u64 executions_before = 0;        ///< the last compilation
    Costs costs;
    bool is_compiled = false;
    bool avoids_speculation = false;
  };

  /// What compiling now would take in, and save, in nanoseconds.
  struct Proposal {
    std::vector<BoundBlock*> hot;
    /// These are new, or their accesses no longer lie as they did.
    std::vector<BoundBlock*> unsampled;
    /// These often meet a NaN or the like, which their code has left to the interpreter.
    std::vector<BoundBlock*> misspeculated;
    double saving = 0;
    double cost = 0;
  };

  [[nodiscard]] bool is_outdated() const { return shared_.version.load(std::memory_order_relaxed) != version_; }
  void review(u64 instructions, u64 workgroup);
  void start_eagerly(u64 workgroup);
  [[nodiscard]] double instructions_ahead(u64 instructions, u64 workgroup) const;
  [[nodiscard]] Proposal propose(u64 instructions, u64 workgroup);
  void add_failing_blocks(Proposal& proposal, double scale);
  void consider(u64 instructions, u64 workgroup);
  void start_sampling(const Proposal& proposal);
  void sample(BoundBlock& bound);
  void compile_all();
  void compile_hot(const Proposal& proposal);
  std::shared_ptr<const CompiledRegion> timed_compile(Region region);
  /// Does nothing if another thread has published since this one last installed.
  void publish(const std::function<std::shared_ptr<const CompiledRegion>()>& make);
  void install(u64 instructions);

  const Launch& launch_;
  RegionContext context_;
  bool is_eager_;
  unsigned threads_;
  SharedCode& shared_;
  Interpreter& interpreter_;
  State state_ = State::Off;
  u64 review_at_ = ~u64{0};
  u64 version_ = 0;
  /// The instructions that had run when sampled code was last installed.
  std::optional<u64> installed_at_;
  u64 first_workgroup_ = 0;
  std::map<const BoundBlock*, Record> records_;
  std::list<InstalledCode> installed_;
  u64 earlier_instructions_ = 0;
  /// An earlier launch's code, until this one has sampled which allocations its accesses go to.
  std::shared_ptr<const CompiledRegion> recalled_;
};

}  // namespace lanewise::sim::jit
