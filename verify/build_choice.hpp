// Works out how to compile a file, from the user's options, the file's comments and its IR, in that order.
#pragma once

#include "base/error.hpp"
#include "verify/build.hpp"

namespace lanewise::verify {

class Source;

/// What the user asked for.
struct BuildRequest {
  /// Throws status 2 for a word that is no flag, or that is at odds with the target or with emitting code.
  BuildRequest(const std::string& target, const std::vector<std::string>& words);

  /// These two may be empty.
  std::string triple;
  std::string processor;
  std::optional<std::string> architecture;  ///< from -march
  std::vector<std::string> flags;           ///< all but those that the fields above stand for
};

struct BuildChoice {
  std::vector<Build> builds;
  /// Says of each RUN line that was passed over why it was.
  std::vector<Error> passed_over;
};

/// A triple to read a file with before its own is known; may be empty.
std::string likely_triple(std::string_view text, const BuildRequest& request);

/// The one build that the request names. The file fills in what it leaves open, but its RUN lines do not count.
/// Throws status 4 if that is not modelled.
Build requested_build(const Source& source, const BuildRequest& request);

/// One build for each RUN line that is modelled, unless the request names a GPU or a triple or the file has none.
BuildChoice choose_builds(const Source& source, const BuildRequest& request);

/// Whether the flag changes how code is called or what results are allowed, and so matters for ready-made code too.
bool describes_code(std::string_view flag);

}  // namespace lanewise::verify
