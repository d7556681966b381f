// Reads what the pass says of a kernel. cudasan/ABI/Kernel.h has the format.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "KernelDescription.h"

#include <iterator>

namespace cudasan {
namespace {

/// Each of these moves the front of \p Bytes to \p Into, or fails if there are
/// too few.
template <class Record> bool take(std::string_view &Bytes, Record &Into) {
  if (Bytes.size() < sizeof Into)
    return false;
  Bytes.remove_prefix(Bytes.copy(reinterpret_cast<char *>(&Into), sizeof Into));
  return true;
}

template <class List>
bool take(std::string_view &Bytes, uint32_t Count, List &Into) {
  const size_t Size = Count * sizeof(typename List::value_type);
  if (Bytes.size() < Size)
    return false;
  Into.resize(Count);
  Bytes.remove_prefix(Bytes.copy(reinterpret_cast<char *>(Into.data()), Size));
  return true;
}

bool takeUse(std::string_view &Bytes, ArgumentUse &Into) {
  abi::UseHeader Header;
  if (!take(Bytes, Header))
    return false;
  Into.Argument = Header.Argument;
  Into.Offset = Header.Offset;
  Into.Where.Line = Header.Line;
  Into.Where.Column = Header.Column;
  Into.Where.InLibrary = Header.InLibrary;
  return take(Bytes, Header.StepCount, Into.Guard) &&
         take(Bytes, Header.FunctionLength, Into.Where.Function) &&
         take(Bytes, Header.FileLength, Into.Where.File) &&
         take(Bytes, Header.DirectoryLength, Into.Where.Directory);
}

bool takeEntry(std::string_view &Bytes, std::string_view KernelName,
               BoundedEntry &Into) {
  const std::string_view Start = Bytes;
  if (!take<abi::EntryHeader>(Bytes, Into) ||
      Into.Kind > abi::EntryKind::Proven ||
      !take(Bytes, Into.RootCount, Into.Roots) ||
      !take(Bytes, Into.RangeCount, Into.Ranges) ||
      !take(Bytes, Into.StepCount, Into.Proof))
    return false;
  Into.Name = abi::entryName(KernelName, Into.Kind,
                             Start.substr(0, Start.size() - Bytes.size()));
  return true;
}

bool takeStrings(std::string_view &Bytes, std::vector<std::string> &Into) {
  return std::all_of(Into.begin(), Into.end(), [&](std::string &Each) {
    uint16_t Length = 0;
    return take(Bytes, Length) && take(Bytes, Length, Each);
  });
}

bool takeFootprint(std::string_view &Bytes, unsigned ArgumentCount,
                   Footprint &Into) {
  abi::FootprintHeader Header;
  std::vector<abi::AccessRecord> Records;
  if (!take(Bytes, Header) || !take(Bytes, Header.StepCount, Into.Steps) ||
      !take(Bytes, Header.LoopCount, Into.Loops) ||
      !take(Bytes, Header.RootCount, Into.Roots) ||
      !take(Bytes, Header.AccessCount, Records))
    return false;
  std::vector<std::string> Strings(Header.StringCount);
  const auto IsStep = [&](size_t Number) { return Number < Header.StepCount; };
  if (!takeStrings(Bytes, Strings) || Header.VariableCount > Strings.size() ||
      Header.RootCount > abi::MostFootprintRoots ||
      !areValidSteps(Into.Steps,
                     {ArgumentCount, Header.LoopCount, Header.VariableCount}) ||
      !std::all_of(Into.Loops.begin(), Into.Loops.end(), IsStep) ||
      !std::all_of(Into.Roots.begin(), Into.Roots.end(), IsStep))
    return false;

  for (const abi::AccessRecord &Each : Records) {
    if (!IsStep(std::max({Each.Guard, Each.Address, Each.Size})) ||
        std::max({Each.Function, Each.File, Each.Directory}) >=
            Strings.size() ||
        (Each.Roots && 63 - __builtin_clzll(Each.Roots) >= Header.RootCount))
      return false;
    Frame Where = {Strings[Each.Function],
                   Strings[Each.File],
                   Strings[Each.Directory],
                   Each.Line,
                   Each.Column,
                   (Each.Flags & abi::AccessRecord::InLibrary) != 0};
    if (Each.Roots)
      Into.Accesses.push_back({Each, std::move(Where)});
    else
      Into.Unrooted = std::move(Where);
    if (Each.Flags & abi::AccessRecord::MayStoreFlag)
      Into.MayStoreUnrootedFlag = true;
    if (Each.Role >= abi::AccessRole::Atomic)
      Into.WrittenRoots |= Each.Roots;
  }
  for (size_t I = 0; I < Header.VariableCount; ++I)
    Into.Variables.push_back({Strings[I]});
  for (size_t I = 0; I < Into.Steps.size(); ++I)
    if (Into.Steps[I].Op == abi::GuardOp::Argument)
      Into.ArgumentSteps.push_back(I);
  return true;
}

/// A launch reads that many bytes of each argument.
bool hashesOnlyArguments(const abi::KernelInfo &Info, size_t ArgumentCount) {
  return std::all_of(std::begin(Info.HashedBytes) +
                         std::min(ArgumentCount, std::size(Info.HashedBytes)),
                     std::end(Info.HashedBytes),
                     [](uint8_t Bytes) { return !Bytes; });
}

} // namespace

std::optional<KernelDescription>
KernelDescription::read(std::string_view Bytes, std::string_view KernelName) {
  KernelDescription Kernel = {};
  abi::DescriptionHeader Header;
  if (!take<abi::KernelInfo>(Bytes, Kernel) || !take(Bytes, Header) ||
      !hashesOnlyArguments(Kernel, Header.ArgumentCount))
    return std::nullopt;
  for (uint32_t I = 0; I < Header.UseCount; ++I)
    if (ArgumentUse &Use = Kernel.Uses.emplace_back();
        !takeUse(Bytes, Use) || !Use.isWellFormed(Header.ArgumentCount))
      return std::nullopt;
  for (uint32_t I = 0; I < Header.EntryCount; ++I)
    if (BoundedEntry &Entry = Kernel.Entries.emplace_back();
        !takeEntry(Bytes, KernelName, Entry) ||
        !Entry.isWellFormed(Header.ArgumentCount) ||
        Entry.RootCount != Kernel.Entries.front().RootCount)
      return std::nullopt;
  if (Header.FootprintBytes) {
    Kernel.Accesses = std::make_shared<Footprint>();
    if (!takeFootprint(Bytes, Header.ArgumentCount, *Kernel.Accesses))
      return std::nullopt;
  }
  if (Bytes.find_first_not_of('\0') != std::string_view::npos)
    return std::nullopt;
  return Kernel;
}

std::unordered_map<std::string, std::string>
splitKernelTable(std::string_view Bytes) {
  std::unordered_map<std::string, std::string> Descriptions;
  std::string Name, Description;
  for (abi::TableRow Row; take(Bytes, Row) &&
                          take(Bytes, Row.NameLength, Name) &&
                          take(Bytes, Row.DescriptionLength, Description);)
    Descriptions[Name] = Description;
  return Descriptions;
}

} // namespace cudasan
