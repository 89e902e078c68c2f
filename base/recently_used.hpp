// A small cache that drops whatever has gone unused the longest.
#pragma once

#include <algorithm>
#include <list>

namespace lanewise {

/// Entries never move, so they may point into themselves.
template <class Entry, size_t Capacity>
class RecentlyUsed {
 public:
  /// The entry that `matches`, or else the one that `make()` gives. It is valid until the next call.
  template <class Matches, class Make>
  Entry& find(Matches matches, Make make) {
    const auto found = std::ranges::find_if(nodes_, matches, &Node::entry);
    if (found != nodes_.end()) {
      nodes_.splice(nodes_.begin(), nodes_, found);
    } else {
      nodes_.emplace_front(make);
      if (nodes_.size() > Capacity) nodes_.pop_back();
    }
    return nodes_.front().entry;
  }

 private:
  struct Node {
    template <class Make>
    explicit Node(Make& make) : entry(make()) {}
    Entry entry;
  };

  std::list<Node> nodes_;  ///< the last to be used first
};

}  // namespace lanewise
