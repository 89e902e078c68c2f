// Any bytes load as code objects that can be listed, or give an Error.
#include "base/error.hpp"
#include "decoder/amdgpu/listing.hpp"

using namespace lanewise;

extern "C" int LLVMFuzzerTestOneInput(const u8* data, size_t size) {
  try {
    for (const auto& object : amdgpu::read_code_objects({data, size}, "")) {
      for (const auto& symbol : object.symbols) static_cast<void>(object.place(symbol.offset));
      if (object.image_size < 4096) amdgpu::listing(object, object.target->limits.default_wave_size);
    }
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
