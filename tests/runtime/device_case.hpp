// A device, with short ways to load code and to launch one thread of it.
#pragma once

#include <gtest/gtest.h>

#include <bit>
#include <cstring>

#include "runtime/device.hpp"

namespace lanewise::runtime {

class DeviceCase : public testing::Test {
 public:
  /// The ending of `name` says what the text is.
  Module& load(const Path& name, std::string_view text) {
    const TemporaryFolder folder;
    return device.load(load_typed_code(folder.add(name, text), config::options_from_words({})), {}, outcome);
  }

  Module& load_ptx(const std::string& body) {
    return load("k.ptx", ".version 8.0\n.target sm_80\n.address_size 64\n" + body);
  }

  static sim::LaunchRequest request_with(u64 address) {
    const auto bytes = std::bit_cast<std::array<u8, sizeof address>>(address);
    return {.arguments = {{.kind = sim::Argument::Kind::Pointer, .bytes = {bytes.begin(), bytes.end()}}}};
  }

  void launch(Kernel& kernel, u64 address) { device.launch(kernel, request_with(address), {}, outcome); }

  static u64& word(const memory::Window& buffer, size_t index = 0) {
    return reinterpret_cast<u64*>(buffer.host)[index];
  }

  template <class Action>
  static Status status_of(Action action) {
    try {
      action();
    } catch (const Error& error) {
      return error.status();
    }
    return Status::Ok;
  }

  Device device;
  sim::Outcome outcome;
};

}  // namespace lanewise::runtime
