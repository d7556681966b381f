// Writes what the host needs for a report.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_RECORD_H
#define CUDASAN_RUNTIME_DEVICE_RECORD_H

#include "Calls.h"

namespace cudasan::device {

using Record = Global<abi::FaultRecord>;

/// An access, and what it is judged by.
struct Fault {
  uint32_t Site;
  uint64_t CallPath, Launch;
  int64_t Position;
  uint64_t Size;
  Origin Object;
  int64_t Subject;
  uint64_t Name;
};

/// The address of the first node of a chain of this module; 0 if it is empty.
inline uint64_t nodeOf(uint32_t Chain) {
  return Chain ? reinterpret_cast<uint64_t>(&__cudasan_sites + 1) +
                     Chain * sizeof(abi::TextNode)
               : 0;
}

inline const char *fieldOf(uint64_t Node) {
  return reinterpret_cast<const char *>(
      Node + globalPointer<abi::TextNode>(Node)->String);
}

inline uint64_t nodeAfter(uint64_t Node) {
  const int32_t Step = globalPointer<abi::TextNode>(Node)->Next;
  return Step ? Node + Step : 0;
}

/// Whether the chain that starts at \p Node opens with a field of this kind.
inline bool opensWith(uint64_t Node, abi::Field Kind) {
  return Node && *fieldOf(Node) == static_cast<char>(Kind);
}

/// The first node of the text that describes a static root's object, or 0.
inline uint64_t nodeOfRoot(int64_t Root) {
  return (Root & abi::RootTagMask) == abi::LinkedRootTag
             ? Root & ~abi::RootTagMask
             : nodeOf(static_cast<uint32_t>(Root));
}

inline void writeCharacter(Record *To, uint32_t &Length, char Next) {
  if (Length < sizeof To->Text)
    To->Text[Length++] = Next;
}

inline void writeString(Record *To, const char *From) {
  uint32_t Length = To->TextLength;
#pragma nounroll
  for (char Last = 1; Last;)
    writeCharacter(To, Length, Last = *From++);
  To->TextLength = Length;
}

inline void writeChain(Record *To, uint64_t Node) {
#pragma nounroll
  for (; Node; Node = nodeAfter(Node))
    writeString(To, fieldOf(Node));
}

inline void writeText(Record *To, const Fault &Bad) {
  To->TextLength = 0;
  if (abi::isStaticRoot(Bad.Object.Root))
    __cudasan_write_chain(To, nodeOfRoot(Bad.Object.Root));
  if (Bad.Name & abi::NameOnDevice) {
    uint32_t Length = To->TextLength;
    writeCharacter(To, Length, static_cast<char>(abi::Field::Name));
    To->TextLength = Length;
    writeString(To,
                reinterpret_cast<const char *>(Bad.Name & ~abi::NameOnDevice));
  }
  __cudasan_write_chain(To, nodeOf(Bad.Site));

  // The path of the site, and then the second site with its own.
  const abi::SiteTableHeader &Table = __cudasan_sites;
  auto *Chains = globalPointer<uint32_t>(reinterpret_cast<uint64_t>(&Table) +
                                         Table.CallSitesOffset);
  bool HasOther = Bad.Name & abi::OtherSiteFlag;
#pragma nounroll
  for (uint64_t Path = Bad.CallPath; Path || HasOther;) {
    if (Path) {
      __cudasan_write_chain(
          To, nodeOf(Chains[Path & ((1U << Table.CallDigitBits) - 1)]));
      Path >>= Table.CallDigitBits;
      continue;
    }
    __cudasan_write_chain(To, Bad.Name & (abi::OtherPathFlag - 1));
    Path = Bad.Name & abi::OtherPathFlag ? Bad.Object.Begin : 0;
    HasOther = false;
  }

  auto Block = [&] {
    return globalPointer<abi::HeapBlock>(Bad.Object.Root & ~abi::RootTagMask);
  };
  if (abi::isHeapRoot(Bad.Object.Root)) {
    __cudasan_write_chain(To, Block()->AllocatedAt);
    __cudasan_write_chain(To, current(Block()->FreedAt));
  }
}

#define CUDASAN_READ_DIM3(To, Register)                                        \
  (To).X = __nvvm_read_ptx_sreg_##Register##_x();                              \
  (To).Y = __nvvm_read_ptx_sreg_##Register##_y();                              \
  (To).Z = __nvvm_read_ptx_sreg_##Register##_z()

inline void writeRecord(Record *To, const Fault &Bad) {
  To->Position = Bad.Position;
  To->Size = Bad.Size;
  To->Root = Bad.Object.Root;
  To->Object.Begin = Bad.Object.Begin;
  To->Object.End = Bad.Object.End;
  To->KernelHash = Bad.Launch >> 32;
  To->ArgumentHash = static_cast<uint32_t>(Bad.Launch);
  CUDASAN_READ_DIM3(To->Thread, tid);
  CUDASAN_READ_DIM3(To->Block, ctaid);
  CUDASAN_READ_DIM3(To->BlockSize, ntid);
  CUDASAN_READ_DIM3(To->GridSize, nctaid);
  To->Subject = Bad.Subject;
  To->Name = Bad.Name;
  To->Memory = spaceOf(Bad.Subject ? Bad.Subject : Bad.Position);
  writeText(To, Bad);
  __nvvm_membar_sys();
}

/// The host can read all of it when this returns.
inline void write(Record *To, Fault &Bad, uint32_t Number = 1) {
  __cudasan_write_record(To, localPointer(Bad));
  To->Complete = Number;
  __nvvm_membar_sys();
}

} // namespace cudasan::device

#endif
