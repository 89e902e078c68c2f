// The registers that a wave starts with, by "Initial Kernel Execution State" in LLVM's AMDGPUUsage.
#include "sim/amdgpu/kernel_program.hpp"

#include <algorithm>
#include <cstring>

#include "sim/amdgpu/buffer_descriptor.hpp"
#include "sim/amdgpu/code_program.hpp"
#include "sim/amdgpu/launch_memory.hpp"
#include "sim/amdgpu/survey.hpp"
#include "sim/schedule/store_spread.hpp"
#include "sim/schedule/workgroup.hpp"

namespace lanewise::sim::amd {
namespace {

using isa::Kernel;

unsigned vgprs_of(const Module& module, const Kernel& kernel) {
  const isa::WaveStart& launch = module.object.target->generation->launch;
  const unsigned granule = kernel.wave_size == 32 ? launch.wave32_vgpr_granule : launch.wave64_vgpr_granule;
  return std::min((field(kernel.resource1, 5, 0) + 1) * granule, 256U);
}

u32 initial_mode(u32 resource1) {
  return field(resource1, 19, 12) | (field(resource1, 21, 21) << Mode::kDx10Clamp) |
         (field(resource1, 23, 23) << Mode::kIeee) | (field(resource1, 26, 26) << Mode::kHalfOverflow);
}

/// What a kernel's cache keeps. Each part is made when a launch first needs it.
struct Analysis {
  std::optional<Survey> survey;
  std::optional<u8> spreading_axes;
};

class KernelProgram final : public CodeProgram {
 public:
  KernelProgram(const Module& module, const Kernel& kernel, LaunchMemory& launch, const memory::GlobalMemory& memory,
                const RunOptions& options, KernelCache& its_cache, std::string& printed, bool follows_hsa_abi)
      : CodeProgram(memory, {module.object.target, kernel.wave_size}, vgprs_of(module, kernel), options.perturbation),
        module_(module),
        kernel_(kernel),
        launch_(launch),
        printed_(printed) {
    shape = launch.shape;
    resources = {kernel.name, std::string(module.object.target->name),
                 kernel.has_metadata ? std::max(kernel.vgprs, 1U) : vgprs_of(module, kernel), kernel.sgprs,
                 module.object.target->limits.line_bytes};
    entry = {module.base + kernel.entry, initial_mode(kernel.resource1)};
    set_checks(options.checks);
    for (u32 axis = 0, next = field(kernel.resource2, 5, 1); axis < 3; ++axis) {
      if (bit(kernel.resource2, 7 + axis)) position_registers[axis] = next++;
    }
    cache = &its_cache;
    if (follows_hsa_abi) apply_descriptor_limits();
    plan_checks_and_order(options.threads);
    signature = {setup_.orders_stores,    setup_.logs_stores, setup_.shows_loads_to_lds,
                 may_free_scratch_early_, follows_hsa_abi,    options.perturbation};
    prepare_user_sgprs();
    prepare_item_ids();
  }

  void start_wave(u8* registers, unsigned wave, const memory::Junk& junk) const override {
    auto* const scalars = reinterpret_cast<u32*>(registers);
    junk.fill({registers, size_t{4} * kSpareIndex});
    std::ranges::copy(user_sgprs_, scalars);
    scalars[kSccIndex] &= 1;
    scalars[kSccIndex + 1] = 0;
    scalars[kModeIndex] = entry.mode;
    u32* next = scalars + field(kernel_.resource2, 5, 1) + std::popcount(field(kernel_.resource2, 9, 7));
    const u64 items = volume(shape.block);
    if (bit(kernel_.resource2, 10)) *next++ = workgroup_info(wave, waves());
    if (bit(kernel_.resource2, 0) && wave_start().has_scratch_descriptor) *next = scratch_wave_offset_;
    const u64 lanes =
        low_bits(static_cast<unsigned>(std::min<u64>(items - (u64{wave} * layout.wave_size), layout.wave_size)));
    std::memcpy(scalars + isa::code::kExec, &lanes, sizeof lanes);

    const size_t id_bytes = size_t{id_registers_} * kRowBytes;
    for (unsigned row = 0; row < layout.rows(); ++row) {
      u8* const vectors = registers + layout.vector_offset(0, row);
      std::memcpy(vectors, &item_ids_[size_t{(wave * layout.rows()) + row} * id_registers_ * kRowLanes], id_bytes);
      junk.fill(
          {vectors + id_bytes, (size_t{layout.vectors - BlockBuilder::kVectorTemporaries} * kRowBytes) - id_bytes},
          size_t{row + 1} * 1024);
    }
  }

  [[nodiscard]] u64 offset_of(u64 address) const override { return address - module_.base; }

  void set_user_sgprs(const std::vector<u32>& values) { user_sgprs_ = values; }

  void interrupt() override { launch_.serve_hostcalls(printed_); }

 private:
  [[nodiscard]] CodePlace place(u64 address) const override {
    return {.place = module_.object.place(address - module_.base),
            .source = module_.object.source_line(address - module_.base)};
  }

  [[nodiscard]] const isa::WaveStart& wave_start() const { return setup_.isa.generation().launch; }

  void apply_descriptor_limits() {
    const bool enables_scratch = bit(kernel_.resource2, 0);
    if (!enables_scratch) shape.scratch_bytes = 0;
    // The field counts blocks of 8, whatever the hardware allocates at a time.
    if (const std::optional<u8> granule = wave_start().sgpr_granule)
      setup_.allocated_sgprs = round_up((field(kernel_.resource1, 9, 6) + 1) * 8, *granule);
    if (!wave_start().has_scratch_descriptor) return;
    setup_.needs_flat_scratch = true;
    if (enables_scratch) scratch_wave_offset_ = memory::kScratchWaveOffset;
  }

  /// Reads the code only if this launch depends on what is in it.
  void plan_checks_and_order(unsigned threads) {
    if (!cache->analysis.has_value()) cache->analysis = Analysis{};
    auto& known = std::any_cast<Analysis&>(cache->analysis);
    const bool several_groups = volume(shape.grid) > 1;
    const bool watches_lds = checks.waitcnt && shape.shared_bytes != 0;
    const bool watches_scratch = checks.hazards && shape.scratch_bytes != 0;
    if (!several_groups && !watches_lds && !watches_scratch && !checks.races) return;
    if (!known.survey) known.survey = survey(module_, kernel_);
    const Survey& found = *known.survey;
    setup_.orders_stores = found.communicates && (several_groups || checks.races);
    needs_one_thread = found.swaps_in_global_memory;
    may_leave_stores_at_barrier = watches_lds && waves() > 1 && found.may_leave_stores_at_barrier;
    copies_asynchronously = setup_.shows_loads_to_lds = watches_lds && found.loads_to_lds;
    may_free_scratch_early_ = watches_scratch && found.stores_to_scratch && found.deallocates;

    // An atomic store is encoded as a plain one, so any store that workgroups may share has to keep their order.
    if (threads == 1 || !several_groups || found.communicates || checks.races) return;
    if (!known.spreading_axes) known.spreading_axes = axes_that_spread_stores(*this);
    for (unsigned axis = 0; axis < shape.grid.size(); ++axis)
      logs_stores |= shape.grid[axis] > 1 && !bit(*known.spreading_axes, axis);
    setup_.logs_stores = logs_stores;
  }

  [[nodiscard]] u32 workgroup_info(unsigned wave, u32 waves) const {
    return (wave == 0 ? 1U << 31 : 0) | (setup_.isa.target->has(Feature::WaveIdInGroupInfo) ? wave << 20 : 0) | waves;
  }

  void prepare_user_sgprs() {
    const auto pair = [](u64 value) { return std::vector{static_cast<u32>(value), static_cast<u32>(value >> 32)}; };
    const u64 scratch_base = memory::kScratchAddress - scratch_wave_offset_;
    const std::array<u32, 4> descriptor = scratch_descriptor(scratch_base, setup_.isa);
    const auto lane_bytes = static_cast<u32>(round_up(shape.scratch_bytes, 4));
    const bool takes_offset = setup_.isa.target->execution->memory.flat_scratch == isa::FlatScratch::OffsetInSgpr;
    // In the order of the descriptor's enable bits.
    const std::array<std::vector<u32>, 7> groups{std::vector(descriptor.begin(), descriptor.end()),
                                                 pair(launch_.packet_address),
                                                 pair(launch_.queue_address),
                                                 pair(launch_.arguments_address),
                                                 pair(0),
                                                 takes_offset ? std::vector{0U, lane_bytes} : pair(scratch_base),
                                                 {lane_bytes}};
    for (unsigned group = 0; group < groups.size(); ++group) {
      if (bit(kernel_.properties, group)) std::ranges::copy(groups[group], std::back_inserter(user_sgprs_));
    }
  }

  void prepare_item_ids() {
    const unsigned axes = std::min(field(kernel_.resource2, 12, 11) + 1, 3U);
    const bool packed = wave_start().packs_item_ids;
    id_registers_ = packed ? 1 : axes;
    const Dim3& block = shape.block;
    item_ids_.resize(round_up(volume(block), layout.wave_size) * id_registers_);
    for (u32 item = 0; item < volume(block); ++item) {
      const Dim3 id{item % block[0], item / block[0] % block[1], item / block[0] / block[1]};
      for (unsigned axis = 0; axis < axes; ++axis) {
        const u32 row = (item / kRowLanes * id_registers_) + (packed ? 0 : axis);
        item_ids_[(row * kRowLanes) + (item % kRowLanes)] |= id[axis] << (packed ? 10 * axis : 0);
      }
    }
  }

  const Module& module_;
  const Kernel& kernel_;
  LaunchMemory& launch_;
  std::string& printed_;
  std::vector<u32> user_sgprs_;
  std::vector<u32> item_ids_;
  unsigned id_registers_ = 1;
  /// Each wave sees its own scratch at one address, so they all get the same offset.
  u32 scratch_wave_offset_ = 0;
};

}  // namespace

void run_kernel(const Module& module, const Kernel& kernel, const LaunchRequest& request, memory::GlobalMemory& memory,
                const RunOptions& options, KernelCache& cache, Outcome& outcome) {
  LaunchMemory launch(module, kernel, request, memory);
  // For other triples, and for code with no descriptor, the driver's part in setting a wave up is not written down.
  const bool follows_hsa_abi = module.object.settings.empty() && !request.user_sgprs;
  KernelProgram program(module, kernel, launch, memory, options, cache, outcome.printed, follows_hsa_abi);
  if (request.user_sgprs) program.set_user_sgprs(*request.user_sgprs);
  try {
    dispatch(program, memory, options, outcome.counters);
  } catch (const Error&) {
    launch.drain_printf(outcome.printed);
    throw;
  }
  launch.drain_printf(outcome.printed);
}

}  // namespace lanewise::sim::amd
