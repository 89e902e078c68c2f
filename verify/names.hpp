// The IR's names as inputs and verdicts spell them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lanewise::verify {

/// A plain name as it is, and any other in quotes with LLVM's escapes. The result is printable ASCII.
std::string quoted_name(std::string_view name);

/// The name that quoted_name, or a person, wrote. Nothing if its quotes or escapes are wrong.
std::optional<std::string> unquoted_name(std::string_view text);

}  // namespace lanewise::verify
