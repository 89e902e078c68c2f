#include "device_case.hpp"
#include "runtime/host_launch.hpp"

namespace lanewise::runtime {
namespace {

using Modules = DeviceCase;

/// `give` stores the address of f, and `take` calls what is there and stores the result after it.
std::string ptx_whose_function_returns(int value) {
  return fmt::format(R"(
    .global .u32 variable = {0};
    .func (.param .u64 r) f() {{ st.param.u64 [r], {0}; ret; }}
    .entry give(.param .u64 p) {{ .reg .u64 a, b; ld.param.u64 a, [p]; mov.u64 b, f; st.global.u64 [a], b; }}
    .entry take(.param .u64 p) {{
      .reg .u64 a, b; .param .u64 r; shape: .callprototype (.param .u64 _) _ ();
      ld.param.u64 a, [p]; ld.global.u64 b, [a]; call (r), b, (), shape; ld.param.u64 b, [r]; st.global.u64 [a+8], b;
    }})",
                     value);
}

std::string ir_whose_function_returns(int value) {
  return fmt::format(R"(
    define internal i64 @f() {{ ret i64 {} }}
    define amdgpu_kernel void @give(ptr addrspace(1) %p) {{ store ptr @f, ptr addrspace(1) %p ret void }}
    define amdgpu_kernel void @take(ptr addrspace(1) %p) {{
      %f = load ptr, ptr addrspace(1) %p
      %r = call i64 %f()
      %q = getelementptr i64, ptr addrspace(1) %p, i32 1
      store i64 %r, ptr addrspace(1) %q
      ret void
    }})",
                     value);
}

TEST_F(Modules, APtxFunctionPointerNeverNamesAnotherModulesFunction) {
  const Module& first = load_ptx(ptx_whose_function_returns(111));
  const Module& second = load_ptx(ptx_whose_function_returns(222));
  const memory::Window data = device.memory.allocate("data", 16);
  launch(second.kernel("give"), data.address);
  launch(second.kernel("take"), data.address);
  EXPECT_EQ(word(data, 1), 222);
  launch(first.kernel("give"), data.address);
  EXPECT_EQ(status_of([&] { launch(second.kernel("take"), data.address); }), Status::Unsupported);
  launch(first.kernel("take"), data.address);
  EXPECT_EQ(word(data, 1), 111);
}

TEST_F(Modules, AnAmdKernelCallsWhatIsAtAnAddressNow) {
  Kernel& take = load("k.ll", ir_whose_function_returns(0)).kernel("take");
  const memory::Window data = device.memory.allocate("data", 16);
  Module& first = load("k.ll", ir_whose_function_returns(111));
  launch(first.kernel("give"), data.address);
  launch(take, data.address);
  EXPECT_EQ(word(data, 1), 111);
  const u64 old_function = word(data);
  device.unload(first, {}, outcome);
  // A freed address is given out again once 64 more have been freed.
  for (unsigned count = 0; count < 64; ++count) device.memory.release(device.memory.allocate("brief", 1).address);
  launch(load("k.ll", ir_whose_function_returns(222)).kernel("give"), data.address);
  ASSERT_EQ(word(data), old_function);
  launch(take, data.address);
  EXPECT_EQ(word(data, 1), 222);
}

TEST_F(Modules, EachHasItsOwnVariablesUntilItIsUnloaded) {
  Module& first = load_ptx(ptx_whose_function_returns(111));
  const Module& second = load_ptx(ptx_whose_function_returns(222));
  const memory::Window variable = first.variable("variable");
  EXPECT_EQ(variable.host[0], 111);
  device.unload(first, {}, outcome);
  EXPECT_EQ(second.variable("variable").host[0], 222);
  EXPECT_EQ(status_of([&] { launch(second.kernel("take"), variable.address); }), Status::Fault);
}

TEST_F(Modules, APtxKernelDescribesItself) {
  const KernelInfo info = load_ptx(".entry k(.param .u8 a, .param .f64 b) .reqntid 8, 2 {}").kernel("").info();
  ASSERT_EQ(info.parameters.size(), 2);
  EXPECT_EQ(info.parameters[1].offset, 8);
  EXPECT_EQ(info.parameters[1].type.element->name, "f64");
  EXPECT_EQ(info.required_block, (sim::Dim3{8, 2, 1}));
  EXPECT_FALSE(info.registers);
}

TEST(HostArrays, GetAddressesByTheOrderOfTheArgumentsAndNotTheHosts) {
  alignas(16) const std::array<u8, 32> host{};
  const auto pointers = [&](size_t first, size_t second) {
    memory::GlobalMemory memory;
    memory::Arena arena(memory);
    std::array<sim::Argument, 2> arguments;
    map_arrays(arena, {{0, std::span(host).subspan(first, 16)}, {1, std::span(host).subspan(second, 16)}}, arguments);
    return std::pair{arguments[0].bytes, arguments[1].bytes};
  };
  EXPECT_EQ(pointers(0, 16), pointers(16, 0));
}

TEST(SymbolIndex, FindsAKernelByEachFormOfItsName) {
  SymbolIndex index;
  // k(int), k(float), t<float>(float*), (anonymous namespace)::a(int), u<int>() and u<float>()
  for (const char* symbol : {"_Z1ki", "_Z1kf", "_Z1tIfEvPT_", "_ZN12_GLOBAL__N_11aEi", "_Z1uIiEvv", "_Z1uIfEvv"})
    index.add(symbol);
  const std::vector<std::pair<std::string_view, size_t>> names{
      {"_Z1ki", 0}, {"k(float)", 1}, {"t", 2}, {"t<float>", 2}, {"(anonymous namespace)::a", 3}, {"u<float>", 5}};
  for (const auto& [name, number] : names) EXPECT_EQ(index.find_kernel(name), number) << name;
  for (const char* name : {"k", "u", "", "missing"}) EXPECT_THROW((void)index.find_kernel(name), Error) << name;
}

}  // namespace
}  // namespace lanewise::runtime
