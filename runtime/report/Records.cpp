// The lines of a JSON log. See docs/ci.md.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Records.h"

#include <cerrno>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

namespace cudasan {
namespace {

using Json = nlohmann::ordered_json;

template <class T>
void setIfKnown(Json &Into, const char *Key, const T &Value) {
  if (Value != T())
    Into[Key] = Value;
}

Json toJson(abi::Dim3 D) { return {D.X, D.Y, D.Z}; }

Json toJson(const Stack &Frames) {
  Json List = Json::array();
  for (const Frame &F : Frames) {
    Json &Item = List.emplace_back(Json::object());
    setIfKnown(Item, "function", F.Function);
    setIfKnown(Item, "file", F.File);
    setIfKnown(Item, "directory", F.Directory);
    setIfKnown(Item, "line", F.Line);
    setIfKnown(Item, "column", F.Column);
    setIfKnown(Item, "library", F.InLibrary);
  }
  return List;
}

Json toJson(const Suppression &S) {
  return {{"file", S.File}, {"line", S.Line}, {"entry", S.Text}};
}

Json sitesToJson(const Report &R) {
  Json List = Json::array();
  for (const Report::Waiters &W : R.Waiting)
    List.push_back({{"thread", toJson(W.FirstThread)},
                    {"block", toJson(W.Block)},
                    {"threads", W.Count},
                    {"waits_at", W.For},
                    {"stack", toJson(W.Frames)}});
  if (!List.empty())
    return List;

  Json &Site = List.emplace_back(Json::object());
  setIfKnown(Site, "api", R.Api);
  if (const auto &A = R.BadAccess; A && !A->Operation.empty()) {
    Site["operation"] = A->Operation;
    Site["size"] = A->Size;
    Site["space"] = A->Space;
  }
  if (const auto &A = R.BadAccess;
      A && (A->Operation.empty() || R.Api.empty())) {
    Site["thread"] = toJson(A->Thread);
    Site["block"] = toJson(A->Block);
    Site["device"] = A->Device;
  }
  Site["stack"] = toJson(R.Where);
  if (R.Other)
    List.push_back(
        {{"text", R.Other->Text}, {"stack", toJson(R.Other->Frames)}});
  return List;
}

Json relatedToJson(const Report &R) {
  Json List = Json::array();
  auto Add = [&](const char *Role, const std::string &Text,
                 const Stack &Frames) -> Json & {
    return List.emplace_back(
        Json{{"role", Role}, {"text", Text}, {"stack", toJson(Frames)}});
  };
  for (const Report::Note &N : R.Notes)
    Add("note", N.Text, N.Frames);
  if (R.Freed)
    Add("freed", "freed by " + R.Freed->Api, R.Freed->Frames);
  if (R.Allocated)
    Add("allocated", "allocated by " + R.Allocated->Api, R.Allocated->Frames);
  for (const Report::Launch &L : R.Launches) {
    Json &Launch = Add("launched", "kernel launched", L.Frames);
    Launch["grid_size"] = toJson(L.Grid);
    Launch["block_size"] = toJson(L.Block);
  }
  return List;
}

Json toJson(const Report &R) {
  Json Fields = {{"kind", nameOf(R.Kind)}};
  setIfKnown(Fields, "kernel", R.Kernel);
  setIfKnown(Fields, "problem", R.Problem);
  if (R.Ended != Report::Ending::Nothing)
    Fields["stopped"] =
        R.Ended == Report::Ending::Kernel ? "kernel" : "process";
  setIfKnown(Fields, "count", R.Count);
  Fields["sites"] = sitesToJson(R);
  // Many readers of JSON keep only 53 bits of a number.
  if (R.Address)
    Fields["address"] = fmt::format("{:#x}", *R.Address);
  if (const auto &Near = R.Near) {
    Fields["object"] = {{"description", Near->Description},
                        {"size", Near->Size},
                        {"offset", Near->Offset}};
    setIfKnown(Fields["object"], "argument", Near->Argument);
  }
  if (R.Leak)
    Fields["leak"] = {{"bytes", R.Leak->Bytes},
                      {"allocations", R.Leak->Allocations}};
  Fields["related"] = relatedToJson(R);
  return Fields;
}

std::string recordLine(const char *Type, const Origin &Process,
                       const Json &Fields) {
  // Readers find the start of a record by its first field.
  Json Record = {{"cudasan", LogVersion},
                 {"type", Type},
                 {"host", Process.Host},
                 {"pid", getpid()}};
  if (Process.Rank)
    Record["rank"] = *Process.Rank;
  Record.update(Fields);
  return Record.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

} // namespace

std::string Records::start(const Suppressions &Known) const {
  Json Fields = {{"program", program_invocation_name}};
  for (const Suppression &S : Known.entries())
    Fields["suppressions"].push_back(toJson(S));
  return recordLine("start", Process, Fields);
}

std::string Records::error(const Report &R, const std::string &Text) const {
  Json Fields = toJson(R);
  Fields["text"] = Text;
  return recordLine("error", Process, Fields);
}

std::string
Records::suppressed(const Report &R,
                    const std::vector<const Suppression *> &By) const {
  Json Fields = toJson(R);
  for (const Suppression *S : By)
    Fields["suppressions"].push_back(toJson(*S));
  return recordLine("suppressed", Process, Fields);
}

std::string Records::total(const Report &R) const {
  return recordLine("total", Process, toJson(R));
}

std::string Records::warning(const std::string &Text) const {
  return recordLine("warning", Process, {{"text", Text}});
}

std::string Records::failure(const std::string &Text) const {
  return recordLine("failure", Process, {{"text", Text}});
}

} // namespace cudasan
