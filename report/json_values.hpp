// What the writers of JSON share.
#pragma once

#include <boost/json.hpp>

#include "base/error.hpp"
#include "sim/schedule/dispatch.hpp"

namespace lanewise::report {

namespace json = boost::json;

/// Names and printed text come from the user's code, and JSON must be UTF-8.
json::string valid(std::string_view text);

inline std::string line(const json::object& object) { return json::serialize(object) + '\n'; }

json::object envelope(Status status, std::string_view message);
json::object counts(const sim::Counters& counters);
json::array fidelity(const sim::Counters& counters);

template <class Range, class Function>
json::array array_of(const Range& range, Function function) {
  json::array array;
  for (const auto& item : range) array.emplace_back(function(item));
  return array;
}

}  // namespace lanewise::report
