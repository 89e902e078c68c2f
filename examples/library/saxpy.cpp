// saxpy_cpp ../saxpy.cl
#include <iostream>
#include <lanewise/lanewise.hpp>

int main(int count, char** words) {
  const std::vector<float> x{1, 2, 3, 4};
  std::vector<float> y{10, 20, 30, 40};

  const lanewise::api::Simulator simulator;
  lanewise::api::Outcome outcome = simulator.set_options({"--target=sm_80", "--profile"});
  if (outcome) outcome = simulator.load_file(count > 1 ? words[1] : "saxpy.cl");
  if (outcome) outcome = simulator.launch({.grid = {1}, .block = {32}}, 2.0F, x, y, 4U);
  if (!outcome) {
    std::cerr << outcome.message << '\n';
    return outcome.status;
  }
  std::cout << y[0] << ' ' << y[1] << ' ' << y[2] << ' ' << y[3] << " in " << *simulator.counter("flops.f32")
            << " FLOPs\n";
}
