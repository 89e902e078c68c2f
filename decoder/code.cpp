#include "decoder/code.hpp"

#include "base/error.hpp"
#include "base/file.hpp"

namespace lanewise {

Code read_code(std::string file, std::string_view target, bool is_ptx) {
  const bool binary = ptx::has_cuda_binary(file);
  is_ptx = !binary && (is_ptx || ptx::looks_like_ptx(file));
  // A host program may have code for both vendors.
  if (!is_ptx && (!binary || (vendor_of(target) == Vendor::Amd && file.starts_with("\177ELF")))) {
    if (ptx::is_target_name(target)) throw bad_input("the target is {}, but this is not PTX", target);
    return {.objects = amdgpu::read_code_objects(bytes_of(file), target)};
  }
  if (!target.empty() && !ptx::is_target_name(target))
    throw bad_input("this is NVIDIA code, but the target is {}", target);
  Code code{.sm = target.empty() ? 0 : ptx::find_target(target).sm};
  if (is_ptx) {
    code.modules.push_back(ptx::parse_module(std::move(file)));
    return code;
  }
  for (std::string& text : ptx::extract_ptx(file, target))
    code.modules.push_back(located("the PTX in it", [&] { return ptx::parse_module(std::move(text)); }));
  return code;
}

}  // namespace lanewise
