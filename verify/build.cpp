#include "verify/build.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "verify/backend.hpp"

namespace lanewise::verify {

const Backend& Build::backend() const { return *backend_of_triple(triple); }

std::optional<std::string> Build::flag(std::string_view name) const {
  const auto found = std::find_if(flags.rbegin(), flags.rend(),
                                  [&](const std::string& each) { return parts_of_flag(each).first == name; });
  return found == flags.rend() ? std::nullopt : std::optional(std::string(parts_of_flag(*found).second));
}

bool Build::enables(std::string_view name) const {
  const std::string value = lower_case(flag(name).value_or("0"));
  return value != "0" && value != "false";
}

std::string Build::features() const {
  std::vector<std::string_view> lists;
  for (const std::string& each : flags) {
    if (const auto [name, value] = parts_of_flag(each); name == "mattr") lists.push_back(value);
  }
  return join(lists, {}, ",");
}

}  // namespace lanewise::verify
