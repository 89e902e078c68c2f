// What launching a loaded kernel of one wave costs through the C interface: lanewise_launches examples/saxpy.cl
#include <chrono>
#include <cstdio>
#include <lanewise/lanewise.hpp>

int main(int count, char** words) {
  using Clock = std::chrono::steady_clock;
  constexpr int kLaunches = 2000;
  for (const char* target : {"--target=gfx1100", "--target=gfx900", "--target=sm_80"}) {
    const lanewise::api::Simulator simulator;
    std::vector<float> x(32);
    std::vector<float> y(32);
    lanewise::api::Outcome outcome = simulator.set_options({target});
    if (outcome) outcome = simulator.load_file(count > 1 ? words[1] : "examples/saxpy.cl");
    Clock::duration least = Clock::duration::max();
    for (int round = 0; round < 10; ++round) {
      const Clock::time_point start = Clock::now();
      for (int launch = 0; launch < kLaunches && outcome; ++launch)
        outcome = simulator.launch({.block = {32}}, 2.0F, x, y, 32U);
      least = std::min(least, Clock::now() - start);
    }
    if (!outcome) return std::puts(outcome.message.c_str()), outcome.status;
    std::printf("%s: %.1f microseconds\n", target,
                std::chrono::duration<double, std::micro>(least).count() / kLaunches);
  }
}
