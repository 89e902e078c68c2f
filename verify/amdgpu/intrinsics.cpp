// The amdgcn intrinsics that stay within a lane.
#include <map>

#include "decoder/amdgpu/encode.hpp"
#include "sim/amdgpu/workbench.hpp"
#include "verify/ir/translator.hpp"

namespace lanewise::verify {
namespace {

/// The instruction that an intrinsic is defined as. A name that ends in '_' takes the float operand's type.
struct Meaning {
  std::string_view instruction;
  /// Constant folding gives the nearest value, which may be this far from the hardware's.
  double ulps = 0;
};

const std::map<std::string_view, Meaning>& meanings() {
  static const std::map<std::string_view, Meaning> table{
      {"ubfe", {"v_bfe_u32"}},
      {"sbfe", {"v_bfe_i32"}},
      {"perm", {"v_perm_b32"}},
      {"alignbyte", {"v_alignbyte_b32"}},
      {"lerp", {"v_lerp_u8"}},
      {"mul.u24", {"v_mul_u32_u24"}},
      {"mul.i24", {"v_mul_i32_i24"}},
      {"mulhi.u24", {"v_mul_hi_u32_u24"}},
      {"mulhi.i24", {"v_mul_hi_i32_i24"}},
      {"sffbh", {"v_cls_i32"}},
      {"sad.u8", {"v_sad_u8"}},
      {"sad.hi.u8", {"v_sad_hi_u8"}},
      {"sad.u16", {"v_sad_u16"}},
      {"msad.u8", {"v_msad_u8"}},
      {"qsad.pk.u16.u8", {"v_qsad_pk_u16_u8"}},
      {"mqsad.pk.u16.u8", {"v_mqsad_pk_u16_u8"}},
      {"rcp", {"v_rcp_", 2}},
      {"rsq", {"v_rsq_", 2}},
      {"sqrt", {"v_sqrt_", 2}},
      {"exp2", {"v_exp_", 2}},
      {"log", {"v_log_", 2}},
      {"sin", {"v_sin_"}},
      {"cos", {"v_cos_"}},
      {"fract", {"v_fract_"}},
      {"frexp.mant", {"v_frexp_mant_"}},
      {"frexp.exp", {"v_frexp_exp_i32_"}},
      {"div.fixup", {"v_div_fixup_"}},
      {"trig.preop", {"v_trig_preop_"}},
      {"fmul.legacy", {"v_mul_dx9_zero_"}},
      {"fmad.ftz", {"v_mad_"}},
      {"cubeid", {"v_cubeid_"}},
      {"cubesc", {"v_cubesc_"}},
      {"cubetc", {"v_cubetc_"}},
      {"cubema", {"v_cubema_"}},
      {"cvt.pkrtz", {"v_cvt_pk_rtz_f16_"}},
      {"cvt.pknorm.i16", {"v_cvt_pk_norm_i16_"}},
      {"cvt.pknorm.u16", {"v_cvt_pk_norm_u16_"}},
      {"cvt.pk.i16", {"v_cvt_pk_i16_i32"}},
      {"cvt.pk.u16", {"v_cvt_pk_u16_u32"}},
      {"cvt.pk.u8.f32", {"v_cvt_pk_u8_f32"}},
      {"fdot2", {"v_dot2_f32_f16"}},
      {"fdot2.f16.f16", {"v_dot2_f16_f16"}},
      {"fdot2.bf16.bf16", {"v_dot2_bf16_bf16"}},
      {"fdot2.f32.bf16", {"v_dot2_f32_bf16"}},
      {"sdot2", {"v_dot2_i32_i16"}},
      {"udot2", {"v_dot2_u32_u16"}},
      {"sdot4", {"v_dot4_i32_i8"}},
      {"udot4", {"v_dot4_u32_u8"}},
      {"sdot8", {"v_dot8_i32_i4"}},
      {"udot8", {"v_dot8_u32_u4"}},
      {"sudot4", {"v_dot4_i32_iu8"}},
      {"sudot8", {"v_dot8_i32_iu4"}},
  };
  return table;
}

struct Modifiers {
  bool clamps = false;
  u32 signs = 0;
};

/// As VOP3 or VOP3P, from v0, v2 and v4 to v6.
std::optional<u64> encode(const Gpu& target, const std::string& name, size_t sources, unsigned result_bits,
                          const Modifiers& modifiers) {
  using enum amdgpu::Field;
  const amdgpu::Opcode* opcode = amdgpu::find_opcode(target, name);
  if (opcode == nullptr || bits_of(opcode->result()) != result_bits) return std::nullopt;
  const bool is_packed = opcode->table == amdgpu::Table::Vop3p;
  const auto source = [&](u32 index) { return index < sources ? 256 + (2 * index) : 0; };
  const std::vector<u8> code =
      amdgpu::encode(target, is_packed ? amdgpu::Encoding::Vop3p : amdgpu::Encoding::Vop3, name,
                     {{Dst, 6},
                      {Src0, source(0)},
                      {Src1, source(1)},
                      {Src2, source(2)},
                      {Clamp, modifiers.clamps},
                      {Neg, modifiers.signs},
                      {OpSelHi, is_packed ? 7U : 0U}});
  u64 bits = 0;
  std::memcpy(&bits, code.data(), sizeof bits);
  return bits;
}

Rule instruction_rule(const Gpu& target, u64 encoding, u32 mode, unsigned width) {
  const auto bench = std::make_shared<sim::amd::Workbench>(amdgpu::Isa{&target, target.limits.default_wave_size});
  return plain_rule(width, [=](Bits in) {
    bench->scalar(sim::amd::kModeIndex) = mode;
    for (unsigned word = 0; word < 2 * in.size(); ++word)
      bench->vgpr(word, 0) = static_cast<u32>(in[word / 2].getZExtValue() >> (word % 2 * 32));
    bench->run({reinterpret_cast<const u8*>(&encoding), sizeof encoding});
    return APInt(64, bench->vgpr(6, 0) | (u64{bench->vgpr(7, 0)} << 32)).trunc(width);
  });
}

/// Takes the flags and operands that say how, and leaves those that say what.
Modifiers take_modifiers(Intrinsic& intrinsic, std::string& instruction, const Gpu& target) {
  Modifiers modifiers;
  auto& operands = intrinsic.operands;
  if (intrinsic.name.find("dot") != std::string_view::npos && operands.size() > 3) {
    modifiers.clamps = intrinsic.immediate(static_cast<unsigned>(operands.size() - 1)) != 0;
    operands.pop_back();
  }
  if (operands.size() == 5) {
    modifiers.signs = static_cast<u32>(intrinsic.immediate(0) | (intrinsic.immediate(2) << 1));
    operands = {operands[1], operands[3], operands[4]};
  }
  if ((instruction == "v_dot4_i32_i8" || instruction == "v_dot8_i32_i4") &&
      amdgpu::find_opcode(target, instruction) == nullptr) {
    instruction.insert(instruction.size() - 1, "u");
    modifiers.signs = 3;
  }
  return modifiers;
}

std::optional<Places> as_instruction(Intrinsic& intrinsic, const Meaning& meaning) {
  Translator& translator = intrinsic.translator;
  const Gpu& target = amdgpu::find_target(translator.globals.build.processor);
  const ScalarType source = intrinsic.type_of(0);
  const ScalarType result = intrinsic.result();
  std::string instruction(meaning.instruction);
  if (instruction.ends_with('_'))
    instruction += source.kind == ScalarType::Kind::BFloat ? "bf16" : fmt::format("f{}", source.bits);
  if (instruction == "v_frexp_exp_i32_f16") instruction = "v_frexp_exp_i16_f16";
  const bool is_constant = llvm::all_of(intrinsic.call.args(), llvm::IsaPred<llvm::Constant>);
  const Modifiers modifiers = take_modifiers(intrinsic, instruction, target);
  Places inputs;
  for (const Places& operand : intrinsic.operands) {
    inputs.push_back(operand.size() == 1 ? operand[0] : translator.one(concatenate_rule(), operand));
  }
  const auto count = static_cast<unsigned>(translator.globals.fields_of(intrinsic.call.getType()).size());
  const std::optional<u64> encoding = encode(target, instruction, inputs.size(), count * result.bits, modifiers);
  if (!encoding) return std::nullopt;
  Place bits =
      translator.one(instruction_rule(target, *encoding, intrinsic.subject().mode, count * result.bits), inputs);
  if (!source.is_float()) return translator.regroup({bits}, count * result.bits, count, result.bits);
  const FloatSetting setting = translator.setting_of(intrinsic.call);
  // The flags' promises hold for the operands too, and nsz frees their zeros.
  for (const auto [index, operand] : llvm::enumerate(intrinsic.operands)) {
    FloatSetting own = setting;
    own.result = intrinsic.type_of(static_cast<unsigned>(index));
    if (!own.result.is_float() || !setting.flags.any()) continue;
    for (const Place checked : translator.each(sign_rule(SignChange::Keep, own), {operand}))
      bits = translator.one(spoiled_by_rule(), {bits, checked});
  }
  Places results = translator.regroup({bits}, count * result.bits, count, result.bits);
  if (!result.is_float()) return results;
  FloatSetting own = setting;
  own.source = result;
  own.source_mode = own.result_mode;
  return translator.each(
      float_rule(own, 1,
                 [=, ulps = meaning.ulps](const FloatCase& it) {
                   it.give(it.in[0]);
                   if (ulps > 0 && it.in[0].isFiniteNonZero()) it.give_near(it.real(0), ulps);
                   if (is_constant || it.setting.flags.approxFunc() || it.setting.flags.allowContract())
                     it.context.why_undecided = "the compiler may compute an intrinsic in a way of its own";
                 }),
      {results});
}

/// The fields that LLVM's AMDGPUUsage gives for the dispatch packet and for version 5's implicit arguments.
Places launch_data(const Intrinsic& intrinsic, bool is_packet) {
  Globals& globals = intrinsic.translator.globals;
  const auto* const version = llvm::mdconst::extract_or_null<llvm::ConstantInt>(
      globals.entry.getParent()->getModuleFlag("amdhsa_code_object_version"));
  if (!globals.build.is_hsa() ||
      (!is_packet && (globals.build.is_before(18) || (version != nullptr && version->getZExtValue() < 500))) ||
      (!globals.subject.is_kernel() && globals.subject.convention != Subject::Convention::Function))
    throw unsupported("llvm.{} is modelled only for amdhsa, from code object version 5", intrinsic.name);
  globals.subject.counts_threads = globals.subject.uses_groups = globals.subject.uses_all_axes = true;
  globals.subject.reads_block_size = true;
  const auto fields = [=](const Position& position) {
    std::vector<Object::Special> list;
    const auto add = [&](u64 offset, unsigned bits, u64 value) {
      list.push_back({offset, ScalarType::integer(bits), Scalar::known(bits, value)});
    };
    for (u64 axis = 0; axis < 3; ++axis) {
      add((is_packet ? 4 : 12) + (2 * axis), 16, position.block[axis]);
      add((is_packet ? 12 : 0) + (4 * axis), 32, u64{position.grid[axis]} * (is_packet ? position.block[axis] : 1));
      if (!is_packet) add(18 + (2 * axis), 16, 0);
      if (!is_packet) add(40 + (8 * axis), 64, 0);
    }
    return list;
  };
  const u32 object = globals.add_object({.name = std::string(intrinsic.name),
                                         .size = is_packet ? 64U : 256U,
                                         .alignment = 8,
                                         .space = 4,
                                         .writable = false,
                                         .fields = fields});
  return {globals.constant(Scalar::pointer(64, object))};
}

}  // namespace

std::optional<Places> translate_amdgcn(Intrinsic& intrinsic) {
  llvm::StringRef name = intrinsic.name;
  if (!name.consume_front("amdgcn.")) return std::nullopt;
  if (const auto found = meanings().find(name); found != meanings().end())
    return as_instruction(intrinsic, found->second);
  if (name.starts_with("workitem.id.") || name.starts_with("workgroup.id.") || name == "dispatch.ptr" ||
      name == "implicitarg.ptr") {
    std::string input = name.str();
    std::ranges::replace(input, '.', '-');
    intrinsic.translator.use_input(input);
  }
  if (name.starts_with("workitem.id.")) return intrinsic.axis(&Position::thread);
  if (name.starts_with("workgroup.id.")) return intrinsic.axis(&Position::group);
  if (name == "wavefrontsize") return Places{intrinsic.translator.number(32, intrinsic.subject().script.wave_size)};
  if (name == "dispatch.ptr" || name == "implicitarg.ptr") return launch_data(intrinsic, name == "dispatch.ptr");
  if (name == "s.barrier") return intrinsic.barrier(false);
  if (name == "wave.barrier" || name.starts_with("sched.") || name == "iglp.opt" || name == "s.sleep" ||
      name == "s.nop" || name == "s.waitcnt" || name == "s.setprio")
    return Places{};
  if (name == "mbcnt.lo" || name == "mbcnt.hi") {
    intrinsic.subject().counts_threads = true;
    intrinsic.operands.push_back(intrinsic.position(&Position::lane));
    return intrinsic.each(plain_rule(32, [shift = name == "mbcnt.hi" ? 32 : 0](Bits in) {
      return in[1] + static_cast<u64>(std::popcount((in[0].getZExtValue() << shift) &
                                                    low_bits(static_cast<unsigned>(in[2].getZExtValue()))));
    }));
  }
  return translate_amdgcn_lanes(intrinsic);
}

}  // namespace lanewise::verify
