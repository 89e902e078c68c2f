// Decides what to compile, and when.
#pragma once

#include <list>
#include <mutex>

#include <atomic>
#include "sim/jit/costs.hpp"
#include "sim/jit/engine.hpp"
#include "sim/jit/installed_code.hpp"

namespace lanewise::sim::jit {

/// What the threads of a launch share. While one compiles, the others wait.
struct Shelf {
  std::mutex mutex;
  std::atomic<u64> edition{0};
  std::shared_ptr<const Code> code;
  std::vector<memory::Window> allocations;
  double seconds = 0;
};

/// One for each thread.
class Tiering {
 public:
  Tiering(const Program& program, Engine engine, HostSimd simd, unsigned threads, Shelf& shelf,
          Interpreter& interpreter);

  /// Call it between rounds, with this thread's instructions so far and the workgroup that it has got to.
  void poll(u64 instructions, u64 workgroup) {
    if (instructions >= due_ || shelf_.edition.load(std::memory_order_relaxed) != edition_) [[unlikely]]
      review(instructions, workgroup);
  }

  /// Whether it has left the interpreter's steps as they were.
  [[nodiscard]] bool is_idle() const { return installed_.empty() && !interpreter_.on_bound; }

  /// Completes the interpreter's counts, and gives the instructions that compiled code ran.
  u64 finish(u64 instructions);

 private:
  struct Record {
    std::map<u32, Sampler> samplers;  ///< by Op
    u64 executions_before = 0;        ///< the last compilation
    Costs costs;
    bool is_compiled = false;
    bool is_careful = false;
  };

  /// What compiling now would take in, and save, in nanoseconds.
  struct Proposal {
    std::vector<BoundBlock*> hot;
    std::vector<BoundBlock*> unsampled;
    std::vector<BoundBlock*> careless;
    double saving = 0;
    double cost = 0;
  };

  void review(u64 instructions, u64 workgroup);
  [[nodiscard]] Proposal propose(u64 instructions, u64 workgroup);
  void consider(u64 instructions, u64 workgroup);
  void start_sampling(const Proposal& proposal);
  void sample(BoundBlock& bound);
  void recall();
  void compile_all();
  void compile_hot(const Proposal& proposal);
  void publish(const std::function<std::shared_ptr<const Code>()>& make);
  void adopt();

  const Program& program_;
  Setting setting_;
  bool is_eager_;
  unsigned threads_;
  Shelf& shelf_;
  Interpreter& interpreter_;
  u64 due_ = 0;
  u64 edition_ = 0;
  u64 instructions_before_ = 0;  ///< the last compilation that had samples; 0 if there was none
  bool has_sampled_ = false;
  u64 first_workgroup_ = 0;
  std::map<const BoundBlock*, Record> records_;
  std::list<InstalledCode> installed_;
  /// From earlier launches of the kernel.
  std::optional<size_t> key_;
  u64 earlier_instructions_ = 0;
  std::shared_ptr<const Code> recalled_;
};

}  // namespace lanewise::sim::jit
