#pragma once

#include "model/snapshot.h"

namespace inspector {

struct Finding {
  enum class Severity { error, warning, note };

  struct Place {
    Location location;
    std::string module;
    bool is_key = false;  // Where it happened, as opposed to the calls that led there.
    std::string source;   // The text of a key line, if the file is there and unchanged.
  };

  Finding(std::string of_kind, Severity how_severe, bool for_certain)
      : kind(std::move(of_kind)), severity(how_severe), is_certain(for_certain) {}

  std::string kind;
  Severity severity;
  bool is_certain;
  std::vector<ThreadId> tids;
  std::vector<ThreadId> held_up;  // Other threads that cannot go on because of it.
  std::vector<Place> places;
  std::string title;
  std::vector<std::string> details;  // Sentences.
  std::string advice;
  // How often the recorder's checks saw it; 0 if it is not theirs.
  std::uint64_t count = 0;
  bool is_latest_issue = false;
};

using Findings = std::vector<Finding>;

}  // namespace inspector
