// The host's part in finding uses of unwritten memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ValueCheck.h"

#include "host/Support/UncheckedLibraries.h"

#include <cstring>
#include <fmt/format.h>

namespace cudasan {
namespace {

using abi::ValueState;
using abi::WordSize;

/// Filling such memory would make all of it resident, and programs ask for far
/// more of it than they touch.
constexpr uint64_t LargestFilledManaged = uint64_t{256} << 20;

/// A bit for each byte of the word at \p Word that lies in [Begin, End).
uint32_t bytesWithin(uint64_t Word, uint64_t Begin, uint64_t End) {
  uint32_t Bytes = 0;
  for (uint64_t Byte = 0; Byte < WordSize; ++Byte)
    Bytes |= (Begin <= Word + Byte && Word + Byte < End) << Byte;
  return Bytes;
}

bool mayHavePoisonBytes(const Copy &Made, bool IsReadable) {
  constexpr uint64_t MostSearched = 4096;
  if (Made.IsSet)
    return abi::bytesLikePoison(Made.Pattern);
  const auto *Bytes = reinterpret_cast<const uint8_t *>(Made.From.Begin);
  return !IsReadable || Made.From.Size > MostSearched ||
         std::any_of(Bytes, Bytes + Made.From.Size, [](uint8_t Byte) {
           return abi::bytesLikePoison(Byte * 0x01010101U);
         });
}

/// See abi::Move.
uint64_t shiftOf(const Copy &Made) {
  const Span &To = Made.To, &From = Made.From;
  if (!From.Size)
    return abi::Move::UnknownShift;
  const uint64_t Shift = From.firstByte() - To.firstByte();
  const uint64_t Drift =
      (To.RowCount > 1 ? From.Pitch - To.Pitch : 0) |
      (To.SliceCount > 1 ? From.SlicePitch - To.SlicePitch : 0);
  // All shifts that are no multiple of a word mean the same: the whole range
  // may be data. That would also cover the unwritten gaps between rows.
  if ((Shift | Drift) % WordSize)
    return To.RowSize < To.Size ? abi::Move::UnknownShift : 1;
  return Drift ? abi::Move::UnknownShift : Shift;
}

} // namespace

void ValueCheck::contextOpened(Context &New) {
  if (!IsOn)
    return;
  if (!New.Values.prepare())
    Process.Output.warnOnce(
        "value state",
        fmt::format("device {} has no room for cuda-init's tables, so uses of "
                    "unwritten memory there go unchecked",
                    New.Gpu->ordinal()));
  for (const size_t Flag : Flags)
    New.Values.raise(Flag);
  // Each context has its own record of what its kernels have written.
  if (Process.Contexts.size() > 1 || !Process.SeesWholeProcess)
    unseenWriterAppeared();
}

void ValueCheck::raise(size_t Flag) {
  if (IsOn && Flags.insert(Flag).second)
    for (auto &[Id, C] : Process.Contexts)
      if (C.Gpu->isAlive() && C.Values.raise(Flag))
        Process.Work.finishWrites(C.Gpu);
}

void ValueCheck::unseenWriterAppeared() {
  raise(offsetof(ValueState, HasUnseenWriters));
}

void ValueCheck::allocated(const Allocation &A, Context &Owner, void *Stream) {
  if (!IsOn)
    return;
  contextOpened(Owner);
  // The host, or another process, may write it.
  if (A.Kind != MemoryKind::Device || !A.isProgramsToFree())
    unseenWriterAppeared();
  // A library may count on fresh memory being zero.
  const size_t Size = A.paddedSize() & -WordSize;
  if (A.IsOfLibrary || !A.isProgramsToFree() || !Size)
    return;
  if (A.Kind == MemoryKind::Managed && A.Size > LargestFilledManaged)
    return Process.Output.warnOnce(
        "large managed",
        fmt::format(
            "cuda-init does not check managed allocations of over {} MiB",
            LargestFilledManaged >> 20));

  Owner.Values.dropParts(A.Begin, A.paddedEnd());
  // Or the last word would stay partly written for ever.
  Owner.Values.markReal(A.end() & -WordSize,
                        A.end() % WordSize ? 0xF << A.end() % WordSize : 0);
  if (A.Kind == MemoryKind::Device)
    Fresh.assign(A.Begin, A.Begin + Size, true);
  if (A.Kind == MemoryKind::Pinned)
    Process.Work.add([Words = reinterpret_cast<uint32_t *>(A.Begin), Size] {
      std::fill_n(Words, Size / WordSize, abi::Poison);
    });
  else if (Stream)
    Process.Work.add([=, Gpu = Owner.Gpu, Begin = A.Begin] {
      Gpu->fillInOrder(Stream, Begin, Size, abi::Poison);
    });
  else
    Owner.Gpu->fill(A.Begin, Size, abi::Poison);
  if (!Stream)
    Process.Work.finishWrites(Owner.Gpu);
}

void ValueCheck::blockAllocated(ByteRange Bytes, const StreamRef &Stream) {
  // PoolCheck has ignored memory that is not CUDA's, and cut a range that runs
  // past its allocation.
  const PartRef Block = Process.Objects.lookup(Bytes.Begin).Block;
  if (!IsOn || Stream.Capture || !Block || !Block->isLive() || !Bytes.Size)
    return;
  // A word that it has in part may be a neighbour's too.
  const uint64_t Begin = Bytes.Begin + -Bytes.Begin % WordSize,
                 End = std::min(Bytes.Begin + Bytes.Size, Block->End);
  Stream.In.Values.dropParts(Bytes.Begin, End);
  if (Begin + WordSize > End)
    return;
  // The stream may be waiting for the caller, who then must not wait for it.
  if (Process.Streams.mayBeGated(Process.Streams.enqueue(*Stream.Queue)))
    return;
  // Kernels that are queued in the stream may still use the block's last
  // tenant. Another stream may write the new one at once, so the fill has to be
  // over.
  Process.Work.add([=, Gpu = Stream.In.Gpu, Handle = Stream.Handle] {
    Gpu->fillInOrder(Handle, Begin, (End - Begin) & -WordSize, abi::Poison);
    if (const std::shared_ptr<Marker> Filled = Gpu->mark(Handle))
      Filled->await();
  });
}

void ValueCheck::allocationCaptured(const Allocation &A,
                                    const StreamRef &Stream) {
  if (IsOn)
    Process.Work.add([Gpu = Stream.In.Gpu, Handle = Stream.Handle,
                      Begin = A.Begin, Size = A.paddedSize()] {
      Gpu->fillInOrder(Handle, Begin, Size & -WordSize, abi::Poison);
    });
}

void ValueCheck::fillAllocationsOf(void *Graph, const Context &In) {
  if (IsOn)
    Process.Work.add(
        [Graph, Gpu = In.Gpu] { Gpu->fillAllocationsOf(Graph, abi::Poison); });
}

void ValueCheck::freeing(const Allocation &A) {
  Fresh.assign(A.Begin, A.paddedEnd(), false);
  if (const auto Owner = Process.Contexts.find(A.Owner);
      Owner != Process.Contexts.end())
    Owner->second.Values.dropParts(A.Begin, A.paddedEnd());
}

void ValueCheck::launching(const Kernel &K, Context &In) {
  if (!IsOn)
    return;
  mayBeWritten();
  if (K.HasRun)
    return;
  contextOpened(In);
  // A network card writes without any call that we could see.
  if (!K.Checks || !K.In->FollowsValues ||
      K.Checks->Flags & abi::KernelInfo::MayWriteUnseen ||
      hasUncheckedCudaLibrary())
    unseenWriterAppeared();
}

void ValueCheck::copied(const CallSite &Site, const Copy &Made, Context &In,
                        Timing When) {
  if (!IsOn)
    return;
  auto IsOfHost = [&](const Span &S) {
    return S.Size && !S.Symbol && !In.Gpu->allocationId(S.Begin) &&
           !In.Gpu->identify(S.Begin);
  };
  const bool IsFromHost = IsOfHost(Made.From), IsToHost = IsOfHost(Made.To);
  if (!Made.IsSet && !IsFromHost && !IsToHost)
    moved(Made.To, shiftOf(Made), In);
  const bool MayFollowKernel = HasLaunched || When == Timing::InGraph;
  if (MayFollowKernel && !IsToHost && Made.To.Size &&
      mayHavePoisonBytes(Made, IsFromHost && When != Timing::InGraph) &&
      In.Values.addOverwrite(Made.To.firstByte(),
                             Made.To.firstByte() + Made.To.Size))
    Process.Work.finishWrites(In.Gpu);
  // Its source may yet change.
  if (When == Timing::InGraph && !Made.IsSet)
    return unseenWriterAppeared();
  const Allocation *Target = Process.Objects.lookup(Made.To.Begin).Allocated;
  if (When != Timing::InGraph &&
      (IsToHost || (Target && Target->Kind == MemoryKind::Pinned)))
    return ToHost.add(Site, Made, In, When == Timing::Done && !IsFromHost);
  // Nothing that we fill is in an array or a variable.
  if (!Made.IsSet && !IsFromHost && (!Made.From.Size || Made.From.Symbol))
    unseenWriterAppeared();
  uploaded(Made, In, IsFromHost);
}

/// For an address that the host has written.
bool ValueCheck::isSharedWithHost(uint64_t Address) const {
  if (const Allocation *A = Process.Objects.lookup(Address).Allocated)
    return A->isLive();
  // A managed variable is no allocation.
  return std::any_of(Process.Contexts.begin(), Process.Contexts.end(),
                     [&](const auto &Each) {
                       return Each.second.Gpu->identify(Address).has_value();
                     });
}

void ValueCheck::hostWrote(ByteRange Bytes) {
  // Each mark takes a write to each device.
  constexpr size_t MostMarks = 256;
  if (!IsOn || Bytes.Begin % WordSize || !isSharedWithHost(Bytes.Begin))
    return;
  const uint64_t End = Bytes.Begin + Bytes.Size;
  for (uint64_t At = findPoison(Bytes.Begin, End); At < End;
       At = findPoison(At + WordSize, End)) {
    if (WrittenByHost.size() == MostMarks)
      return raise(offsetof(ValueState, HasMisleadingPoison));
    if (!WrittenByHost.insert(At).second)
      continue;
    realWordAppeared();
    for (auto &[Id, C] : Process.Contexts)
      if (C.Gpu->isAlive()) {
        C.Values.markReal(At, 0xF);
        Process.Work.finishWrites(C.Gpu);
      }
  }
}

void ValueCheck::moved(const Span &To, uint64_t Shift, Context &In) {
  if (!To.Size)
    return;
  // Bytes of two ordinary words can then make a word of Poison.
  if (Shift % WordSize)
    raise(offsetof(ValueState, HasRealBytes));
  if (In.Values.addMove({To.firstByte(), To.firstByte() + To.Size, Shift}))
    Process.Work.finishWrites(In.Gpu);
}

void ValueCheck::realWordAppeared() {
  raise(offsetof(ValueState, HasRealBytes));
  raise(offsetof(ValueState, HasRealWords));
}

void ValueCheck::uploaded(const Copy &Made, Context &In, bool IsFromHost) {
  const Span &To = Made.To;
  if (Made.IsSet && Made.Pattern == abi::Poison) {
    unseenWriterAppeared();
    raise(offsetof(ValueState, HasMisleadingPoison));
  }
  if (IsFromHost)
    lookForPoison(Made, In);
  if (!To.Size || To.Symbol)
    return;
  In.Values.dropParts(To.Begin, To.end());
  if (To.RowSize < To.Size) {
    if ((To.Begin | To.RowSize | To.Pitch) % WordSize)
      unseenWriterAppeared();
  } else {
    const uint64_t First = To.Begin & -WordSize, Last = To.end() & -WordSize;
    if (To.Begin % WordSize)
      writtenInPart(First, Made, In, IsFromHost);
    if (To.end() % WordSize && (Last != First || First == To.Begin))
      writtenInPart(Last, Made, In, IsFromHost);
  }
  Fresh.assign(To.Begin, To.end(), false);
}

void ValueCheck::writtenInPart(uint64_t Word, const Copy &Made, Context &In,
                               bool IsFromHost) {
  const uint32_t Own = bytesWithin(Word, Made.To.Begin, Made.To.end());
  const auto Untouched = Fresh.runAt(Word);
  const bool IsFresh = Untouched.Value && Untouched.End >= Word + WordSize;
  auto MarkReal = [&](uint32_t Bytes) {
    // They may complete a word whose other bytes are data.
    In.Values.markReal(Word, Bytes == Own && !IsFresh ? 0xF : Bytes);
    if (Bytes)
      raise(offsetof(ValueState, HasRealBytes));
  };
  if (!IsFromHost && !Made.IsSet)
    return MarkReal(Own);
  uint32_t Value = abi::Poison;
  for (uint64_t Byte = 0; Byte < WordSize; ++Byte)
    if (Own >> Byte & 1)
      reinterpret_cast<uint8_t *>(&Value)[Byte] =
          Made.IsSet ? Made.Pattern >> Byte * 8
                     : *reinterpret_cast<const uint8_t *>(
                           Made.From.Begin + (Word + Byte - Made.To.Begin));
  MarkReal(Own & abi::bytesLikePoison(Value));
  if (Value == abi::Poison && (!IsFresh || Own & Own >> 1))
    realWordAppeared();

  const Allocation *A = Process.Objects.lookup(Word).Allocated;
  if (!A || !IsFresh)
    return;
  if (const uint32_t Rest = bytesWithin(Word, A->Begin, A->end()) & ~Own;
      Rest && Value != abi::Poison)
    In.Values.addPart(Word, Value, Rest);
}

/// The host's own data is real, whatever it equals. What the host has only
/// fetched from the device is as unwritten as it was there.
void ValueCheck::lookForPoison(const Copy &Made, Context &In) {
  const uint64_t Begin = Made.From.Begin + -Made.To.Begin % WordSize,
                 End = Made.From.end();
  const uint64_t Shift = Made.To.Begin - Made.From.Begin;
  // By its address on the device, where the fill may lie on either side.
  auto Read = [&](uint64_t Address) {
    uint32_t Word = abi::Poison;
    if (const uint64_t At = Address - Shift;
        At >= Begin && At + WordSize <= End)
      std::memcpy(&Word, reinterpret_cast<const void *>(At), WordSize);
    return Word;
  };
  const bool IsLinear =
      !Made.To.Symbol && Made.To.Size && Made.To.RowSize == Made.To.Size;
  for (uint64_t At = findPoison(Begin, End); At < End;
       At = findPoison(At + WordSize, End)) {
    // The host may have changed some members, and left their padding.
    unseenWriterAppeared();
    if (const uint64_t FetchedEnd = ToHost.endOfCopyAt(At)) {
      // The host may also have reordered it.
      moved(Made.To, abi::Move::UnknownShift, In);
      At += (FetchedEnd - At - 1) & -WordSize;
      continue;
    }
    if (!IsLinear || abi::looksUnwritten(At + Shift, Read))
      return raise(offsetof(ValueState, HasMisleadingPoison));
    // A copy may yet move it among words that make it look unwritten.
    In.Values.markReal(At + Shift, 0xF);
    realWordAppeared();
  }
}

} // namespace cudasan
