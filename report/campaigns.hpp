// What a fuzzing campaign found.
#pragma once

#include "verify/fuzz/folder.hpp"

namespace lanewise::report {

Status status_of(const verify::fuzz::Summary& summary);
std::string campaign_line(const verify::fuzz::Summary& summary);
/// Why the status is 3 or 4, and each --mute that did nothing.
std::string campaign_message(const verify::fuzz::Summary& summary);
std::string campaign_text(const verify::fuzz::Summary& summary);
std::string campaign_json(const verify::fuzz::Summary& summary);

}  // namespace lanewise::report
