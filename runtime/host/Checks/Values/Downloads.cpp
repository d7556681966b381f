// Reports unwritten device memory that the host computes with.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Downloads.h"

#include "host/Support/Symbolizer.h"
#include "report/Bug.h"

#include <cstring>
#include <fmt/format.h>

namespace cudasan {
namespace {

using abi::ValueState;
using abi::WordSize;

uint32_t wordAt(uint64_t Address) {
  uint32_t Word = 0;
  std::memcpy(&Word, reinterpret_cast<const void *>(Address), sizeof Word);
  return Word;
}

/// Whether kernels have written such Poison as data.
bool mayBeReal(Device &Gpu, uint64_t State, uint64_t Address,
               const std::vector<abi::Move> &Moves) {
  // What cannot be read counts as set.
  auto Read = [&](size_t Offset) {
    uint32_t Word = 0;
    return Gpu.read(&Word, State + Offset, sizeof Word) ? Word : UINT32_MAX;
  };
  auto RealAt = [&](uint64_t Word) {
    return abi::bytesWithBits(
        Read(offsetof(ValueState, Real) + Word % ValueState::RealBytes));
  };
  const uint64_t Word = Address & -WordSize;
  if (Read(offsetof(ValueState, HasMisleadingPoison)))
    return true;
  uint32_t Real = RealAt(Word);
  if (Read(offsetof(ValueState, HasRealBytes)))
    Real |= abi::movedRealBytes(
        Word, Moves.size(), [&](uint32_t Index) { return Moves[Index]; },
        RealAt);
  return (Real & 0xF) == 0xF || (Real & abi::HasUnknownSource &&
                                 Read(offsetof(ValueState, HasRealWords)));
}

} // namespace

uint64_t findPoison(uint64_t Begin, uint64_t End) {
  // The inner loop has no exit, so that it is vectorised.
  constexpr uint64_t Chunk = 256;
  for (uint32_t Found = 0; Begin + Chunk <= End; Begin += Chunk) {
    for (uint64_t At = 0; At < Chunk; At += WordSize)
      Found |= wordAt(Begin + At) == abi::Poison;
    if (Found)
      break;
  }
  for (; Begin + WordSize <= End; Begin += WordSize)
    if (wordAt(Begin) == abi::Poison)
      return Begin;
  return End;
}

std::optional<Downloads::Download>
Downloads::describe(uint64_t From, const Context &In) const {
  const auto [Block, Mapping, A] = Process.Objects.lookup(From);
  if (Block && Block->Noun)
    return Download{nullptr,
                    From,
                    From,
                    Block->Begin,
                    Block->End - Block->Begin,
                    Block->Noun,
                    Block->AllocatedBy,
                    In.Id};
  if (!A)
    return std::nullopt;
  return Download{nullptr, From,         From,           A->Begin,
                  A->Size, "allocation", A->AllocatedBy, A->Owner};
}

void Downloads::add(const CallSite &Site, const Copy &Made, const Context &In,
                    bool HasArrived) {
  constexpr size_t MostKept = 1 << 14;
  constexpr uint64_t ShortestRun = 4;
  const uint64_t Begin = Made.To.Begin, End = Made.To.end();
  std::optional<Download> New =
      Made.From.Symbol ? std::nullopt : describe(Made.From.Begin, In);
  if (!New)
    return ByDestination.assign(Begin, End, nullptr);
  New->By = Process.Calls.capture(Site);
  New->To = Begin;
  const auto Kept = std::make_shared<const Download>(*New);
  if (ByDestination.size() >= MostKept)
    ByDestination = {};
  ByDestination.assign(Begin, End, Kept);
  if (!HasArrived || Made.To.RowSize < Made.To.Size)
    return;

  uint64_t Run = 0, Next = 0;
  for (uint64_t At = findPoison(Begin + -New->From % WordSize, End); At < End;
       At = findPoison(Next, End)) {
    Run = At == Next ? Run + 1 : 1;
    Next = At + WordSize;
    const uint64_t Start = New->From + (Next - Begin) - Run * WordSize;
    // A lone word may be random data, unless a grid has stopped one short.
    if (Run > 1 || Next + WordSize > End)
      WithPoison = {Kept, Start};
    if (Run == ShortestRun) {
      WithRun = {Kept, Start};
      return;
    }
  }
}

uint64_t Downloads::endOfCopyAt(uint64_t Address) const {
  const auto Found = ByDestination.runAt(Address);
  return Found.Value ? Found.End : 0;
}

void Downloads::poisonRead(const CallSite &Site, uint64_t Address) {
  if (Process.Contexts.empty() || Settled.count(Site.ReturnAddress))
    return;
  std::optional<Download> Of;
  uint64_t Begin = 0, End = 0, OnDevice = Address;
  const Allocation *A = Process.Objects.lookup(Address).Allocated;
  if (const auto Copied = ByDestination.runAt(Address); Copied.Value) {
    Of = *Copied.Value;
    Begin = Copied.Begin;
    End = Copied.End;
    OnDevice = Of->From + (Address - Of->To);
  } else if (A && A->isProgramsToFree() && A->isLive()) {
    Of = describe(Address, Process.Contexts.begin()->second);
    Begin = A->Begin;
    End = A->paddedEnd();
  } else if (WithPoison.first) {
    // The host has moved it, as into a variable of an unoptimised loop.
    Of = *WithPoison.first;
    OnDevice = WithPoison.second;
  } else {
    return;
  }
  if (End && !abi::looksUnwritten(Address & -WordSize, [&](uint64_t Near) {
        Near += Address % WordSize;
        return Begin <= Near && Near + WordSize <= End ? wordAt(Near) : 0;
      }))
    return;
  const auto Owner = Process.Contexts.find(Of->Owner);
  if (Owner == Process.Contexts.end() || !Owner->second.Values.address() ||
      !Owner->second.Gpu->isAlive())
    return;
  Settled.insert(Site.ReturnAddress);
  Process.Work.add(
      [OnDevice, Gpu = Owner->second.Gpu,
       State = Owner->second.Values.address(),
       Moves = Owner->second.Values.moves()] {
        return mayBeReal(*Gpu, State, OnDevice, Moves);
      },
      [this, OnDevice, Of = *Of,
       Reader = Process.Calls.capture(Site)](bool IsReal) {
        if (!IsReal)
          report(*Reader, Of, OnDevice);
      });
}

void Downloads::report(const HostCall &Reader, const Download &Of,
                       uint64_t Address) {
  Process.Output.reportOnce(
      {ErrorKind::Uninitialized, Of.By, Of.AllocatedBy, nullptr}, [&] {
        Report R;
        R.Kind = ErrorKind::Uninitialized;
        R.Problem = "value is used by the host";
        R.Where = symbolize(Reader);
        R.Address = Address;
        if (Address - Of.Begin < Of.Size)
          R.Near = {Of.Noun, Of.Size, static_cast<int64_t>(Address - Of.Begin),
                    ""};
        R.Notes.push_back(
            Of.By ? Report::Note{fmt::format("nothing had written it when {} "
                                             "copied it to the host, at",
                                             Of.By->Api),
                                 symbolize(*Of.By)}
                  : Report::Note{"nothing has written it"});
        if (Of.AllocatedBy)
          R.Allocated = {Of.AllocatedBy->Api, symbolize(*Of.AllocatedBy)};
        return R;
      });
}

void Downloads::explainFailure() {
  const auto &[Of, Address] = WithRun;
  if (!Of)
    return;
  auto PlaceOf = [](const HostCall *Call) {
    return Call ? location(culprit(symbolize(*Call))) : "??";
  };
  Process.Output.warn(fmt::format(
      "the program has failed, and {} at {} had copied unwritten memory to the "
      "host, from offset {} of the {}-byte {} made at {}; cuda-init fills such "
      "memory with {:#x}, where it is often 0 otherwise",
      Of->By->Api, PlaceOf(Of->By), Address - Of->Begin, Of->Size, Of->Noun,
      PlaceOf(Of->AllocatedBy), abi::Poison));
}

} // namespace cudasan
