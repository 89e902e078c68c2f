// The entry points of remu and of GPU Ocelot's build for tinygrad. Neither is told where buffers begin and end, so
// accesses are checked only against the process's own mappings.
#include <list>

#include "base/host_state.hpp"
#include "report/text.hpp"
#include "runtime/session.hpp"

using namespace lanewise;

namespace {

thread_local std::string last_failure;

/// Gives the status, and prints any message.
int reported(const std::function<void(sim::Outcome&)>& action) noexcept {
  const DefaultHostState host_state;
  const config::JobResult result = config::result_of(action);
  (void)std::fputs(result.outcome.printed.c_str(), stdout);
  if (result.status == Status::Ok) return 0;
  last_failure = report::message(result);
  (void)std::fputs(("lanewise: " + last_failure + "\n").c_str(), stderr);
  return static_cast<int>(result.status);
}

/// Callers pass the same text again and again.
config::Session& session_for(std::string_view ptx) {
  constexpr size_t kMostKept = 64;
  thread_local std::list<std::pair<std::string, config::Session>> recent;
  const auto found = std::ranges::find(recent, ptx, [](const auto& entry) { return std::string_view(entry.first); });
  if (found != recent.end()) {
    recent.splice(recent.begin(), recent, found);
    return recent.front().second;
  }
  std::list<std::pair<std::string, config::Session>> added(1);
  auto& [text, session] = added.front();
  session.load(text = ptx, "kernel.ptx");
  recent.splice(recent.begin(), added);
  if (recent.size() > kMostKept) recent.pop_back();
  return session;
}

}  // namespace

#pragma GCC visibility push(default)

extern "C" int run_asm(const u8* code, u32 size, u32 grid_x, u32 grid_y, u32 grid_z, u32 block_x, u32 block_y,
                       u32 block_z, const void* arguments) {
  return reported([&](sim::Outcome& outcome) {
    if (code == nullptr) throw bad_input("the code is null");
    // As in remu, the workgroup's position ends at s15, and has a third axis only if it has a second.
    const u32 axes = grid_y == 1 ? 1 : grid_z == 1 ? 2 : 3;
    constexpr u32 kAllLds = 128 << 15;
    const u32 resource2 = ((16 - axes) << 1) | (static_cast<u32>(low_bits(axes)) << 7) | (2 << 11) | kAllLds;
    const auto address = reinterpret_cast<u64>(arguments);
    std::vector<u32> sgprs{static_cast<u32>(address), static_cast<u32>(address >> 32)};
    sgprs.resize(16 - axes);
    constexpr u32 kScratchBytes = 32 << 10;
    config::Session session;
    session.launch_bare({{code, size}, resource2, kScratchBytes},
                        {.grid = {grid_x, grid_y, grid_z},
                         .block = {block_x, block_y, block_z},
                         .place = "run_asm",
                         .user_sgprs = sgprs},
                        config::ranges_of_process(), outcome);
  });
}

/// `values` holds the arguments themselves.
extern "C" void ptx_run(const char* ptx, int count, const u64* values, int block_x, int block_y, int block_z,
                        int grid_x, int grid_y, int grid_z, int shared_bytes) {
  reported([&](sim::Outcome& outcome) {
    if (ptx == nullptr || count < 0 || (values == nullptr && count > 0))
      throw bad_input("the PTX or the arguments are null");
    const auto size = [](int x, int y, int z) {
      return sim::Dim3{static_cast<u32>(x), static_cast<u32>(y), static_cast<u32>(z)};
    };
    session_for(ptx).launch_with_words({.grid = size(grid_x, grid_y, grid_z),
                                        .block = size(block_x, block_y, block_z),
                                        .shared_bytes = static_cast<u32>(shared_bytes),
                                        .place = "ptx_run"},
                                       {values, static_cast<size_t>(count)}, config::ranges_of_process(), outcome);
  });
}

/// Since ptx_run gives no status: the message of this thread's last failure, once; then null.
extern "C" const char* lanewise_take_failure() {
  thread_local std::string taken;
  taken = std::exchange(last_failure, {});
  return taken.empty() ? nullptr : taken.c_str();
}

#pragma GCC visibility pop
