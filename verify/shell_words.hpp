// Words of a shell's command line, as in RUN lines and replay commands.
#pragma once

#include <string>
#include <vector>

namespace lanewise::verify {

/// The word, in quotes if a shell would not take it as it is.
std::string shell_quoted(const std::string& word);

/// The simple commands of a line, each as its words without quotes. Pipes, `&&`, `||` and `;` part them. A redirection
/// of output is left out, and `< FILE` becomes the word FILE.
std::vector<std::vector<std::string>> shell_commands(std::string_view line);

}  // namespace lanewise::verify
