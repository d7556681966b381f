// Reads the records of a JSON log, passing over what a later release has added.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Logs.h"
#include "report/Records.h"

#include <nlohmann/json.hpp>
#include <sstream>

namespace cudasan {
namespace {

using Record = nlohmann::json;

const Record &listAt(const Record &Object, const char *Key) {
  static const Record Empty = Record::array();
  return Object.contains(Key) ? Object.at(Key) : Empty;
}

Stack stackFrom(const Record &Holder) {
  Stack Frames;
  for (const Record &F : listAt(Holder, "stack"))
    Frames.push_back({F.value("function", ""), F.value("file", ""),
                      F.value("directory", ""), F.value("line", 0U),
                      F.value("column", 0U), F.value("library", false)});
  return Frames;
}

Bug bugFrom(const Record &R) {
  Bug B = {R.at("kind"), {}, R.value("kernel", "")};
  for (const Record &Site : listAt(R, "sites"))
    B.Sites.push_back(stackFrom(Site));
  if (B.Sites.empty())
    B.Sites.emplace_back();
  return B;
}

void readFields(const Record &R, const LogPosition &At, Logs &Into) {
  LoggedProcess From;
  From.Host = R.value("host", "");
  From.Pid = R.value("pid", uint64_t(0));
  if (R.contains("rank"))
    From.Rank = R.at("rank").get<unsigned>();

  const std::string Type = R.at("type");
  if (Type == "start") {
    Into.Started.insert(From);
    for (const Record &S : listAt(R, "suppressions"))
      Into.Entries.push_back({S.at("file"), S.at("line"), S.at("entry")});
  } else if (Type == "error") {
    Finding F = {bugFrom(R), From, R.at("text"), {}, R.value("stopped", ""),
                 true,       At};
    for (const Record &Item : listAt(R, "related"))
      F.History.push_back({Item.at("text"), stackFrom(Item)});
    Into.Findings.push_back(std::move(F));
  } else if (Type == "suppressed") {
    Into.Hidden.push_back(bugFrom(R));
    for (const Record &S : listAt(R, "suppressions"))
      Into.Matched.insert(S.at("entry").get<std::string>());
  } else if (Type == "warning" || Type == "failure") {
    Into.Messages.push_back({From, R.at("text"), Type == "failure"});
  }
}

} // namespace

RecordState readRecord(std::string_view Text, const LogPosition &At,
                       Logs &Into) {
  try {
    // Unlike Record::parse, this stops at the end of the value.
    Record R;
    std::istringstream(std::string(Text)) >> R;
    if (R.at("cudasan").get<unsigned>() > LogVersion)
      return RecordState::TooNew;
    readFields(R, At, Into);
    return RecordState::Read;
  } catch (const Record::exception &) {
    return RecordState::Damaged;
  }
}

} // namespace cudasan
