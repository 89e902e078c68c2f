#include "runtime/device.hpp"

namespace lanewise::runtime {

Module& Device::load(TypedCode code, const sim::RunOptions& options, sim::Outcome& outcome) {
  const Schedule::Exclusive exclusive(schedule_);
  std::unique_ptr<Module> module = make_module(std::move(code), memory);
  run_all(*module, KernelRole::Constructor, options, outcome);
  const Module* const key = module.get();
  return *(modules_[key] = std::move(module));
}

void Device::unload(Module& module, const sim::RunOptions& options, sim::Outcome& outcome) {
  synchronize();
  const Schedule::Exclusive exclusive(schedule_);
  const auto owner = modules_.extract(&module);
  if (!owner) throw bad_input("that module is not loaded on this device");
  if (module.has_callable_code()) ++code_epoch_;
  run_all(module, KernelRole::Destructor, options, outcome);
}

void Device::launch(Kernel& kernel, const sim::LaunchRequest& request, const sim::RunOptions& options,
                    sim::Outcome& outcome) {
  const Schedule::Exclusive exclusive(schedule_);
  if (std::exchange(kernel.code_epoch_, code_epoch_) != code_epoch_) kernel.forget_lowered_code();
  kernel.run(request, memory, options, outcome);
}

void Device::run_all(const Module& module, KernelRole role, const sim::RunOptions& options, sim::Outcome& outcome) {
  for (const std::unique_ptr<Kernel>& kernel : module.kernels()) {
    if (kernel->role() == role) launch(*kernel, {.place = kernel->symbol()}, options, outcome);
  }
}

}  // namespace lanewise::runtime
