#include "runtime/session.hpp"

#include "base/text.hpp"

namespace lanewise::runtime {

JobResult result_of(const std::function<void(sim::Outcome&)>& launch) {
  return catching([&](JobResult& result) {
    launch(result.outcome);
    result.status = result.outcome.has_failed_a_check() ? Status::Fault : Status::Ok;
  });
}

const config::JobOptions& Session::options() {
  if (!options_) set_options({});
  return *options_;
}

std::optional<u32> Session::install(TypedCode code, sim::Outcome& constructors) {
  Module& module = device.load(std::move(code), options().run, constructors);
  if (constructors.has_failed_a_check()) {
    device.unload(module, options().run, constructors);
    return std::nullopt;
  }
  modules_.push_back(&module);
  return static_cast<u32>(modules_.size() - 1);
}

std::optional<u32> Session::load_file(const Path& path, sim::Outcome& constructors) {
  TypedCode code = load_typed_code(path, options());
  return located(path.string(), [&] { return install(std::move(code), constructors); });
}

std::optional<u32> Session::load(std::string_view data, const Path& name, sim::Outcome& constructors) {
  if (!toolchain::is_source(name)) return install(typed_code_in(std::string(data), name, options()), constructors);
  const TemporaryFolder folder;
  return load_file(folder.add(name.filename(), data), constructors);
}

void Session::unload(u32 number, sim::Outcome& destructors) {
  Module& unloaded = module(number);
  modules_[number] = nullptr;
  device.unload(unloaded, options().run, destructors);
}

Module& Session::module(u32 number) const {
  if (number >= modules_.size())
    throw bad_input("there is no module {}; {} loaded", number, counted(modules_.size(), "module"));
  if (modules_[number] == nullptr) throw bad_input("module {} has been unloaded", number);
  return *modules_[number];
}

void Session::launch(u32 module_number, sim::LaunchRequest& request, std::span<const config::ArgumentType> types,
                     std::vector<HostArray> arrays, sim::Outcome& outcome) {
  const Module& code = module(module_number);
  Kernel& kernel = located(request.place, [&]() -> Kernel& { return code.kernel(request.kernel); });
  refuse_idle_settings(options(), code);
  device.run_now([&] {
    memory::Arena arena(device.memory);
    map_arrays(arena, std::move(arrays), request.arguments);
    kernel.check_types(request.arguments, types);
    device.launch(kernel, request, options().run, outcome);
  });
}

void Session::launch_bare(const sim::amd::BareKernel& kernel, const sim::LaunchRequest& request,
                          std::vector<memory::HostRange> ranges, sim::Outcome& outcome) {
  const std::string_view target = options().target.empty() ? toolchain::kDefaultTarget : options().target;
  device.run_now([&] {
    memory::Arena arena(device.memory);
    map_ranges(arena, std::move(ranges), kernel.code);
    bare_kernels_.run(kernel, target, request, options().run, outcome);
  });
}

}  // namespace lanewise::runtime
