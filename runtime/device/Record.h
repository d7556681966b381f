// Writes what the host needs for a report.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_RECORD_H
#define CUDASAN_RUNTIME_DEVICE_RECORD_H

#include "Hardware.h"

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

class TextWriter {
public:
  explicit TextWriter(Record *To) : To(To) {}

  void addChain(uint64_t Node) {
#pragma nounroll
    for (; Node; Node = nodeAfter(Node))
      addString(fieldOf(Node));
  }

  void addCalls(uint64_t CallPath) {
    const abi::SiteTableHeader &Table = __cudasan_sites;
    auto *Chains = globalPointer<uint32_t>(reinterpret_cast<uint64_t>(&Table) +
                                           Table.CallSitesOffset);
#pragma nounroll
    for (; CallPath; CallPath >>= Table.CallDigitBits)
      addChain(nodeOf(Chains[CallPath & ((1U << Table.CallDigitBits) - 1)]));
  }

  void addName(uint64_t Address) {
    if (Length < sizeof To->Text)
      To->Text[Length++] = static_cast<char>(abi::Field::Name);
    addString(reinterpret_cast<const char *>(Address));
  }

  uint32_t length() const { return Length; }

private:
  void addString(const char *From) {
#pragma nounroll
    for (char Last = 1; Last && Length < sizeof To->Text;)
      To->Text[Length++] = Last = *From++;
  }

  Record *To;
  uint32_t Length = 0;
};

inline uint32_t writeText(Record *To, const Fault &Bad) {
  const int64_t Root = Bad.Object.Root;
  const uint64_t Tagged = Root & ~abi::RootTagMask;
  TextWriter Text(To);
  if (abi::isStaticRoot(Root))
    Text.addChain(nodeOfRoot(Root));
  if (Bad.Name & abi::NameOnDevice)
    Text.addName(Bad.Name & ~abi::NameOnDevice);
  Text.addChain(nodeOf(Bad.Site));
  Text.addCalls(Bad.CallPath);
  if (Bad.Name & abi::OtherSiteFlag)
    Text.addChain(Bad.Name & ~abi::OtherSiteFlag);
  if (abi::isHeapRoot(Root)) {
    Text.addChain(globalPointer<abi::HeapBlock>(Tagged)->AllocatedAt);
    Text.addChain(current(globalPointer<abi::HeapBlock>(Tagged)->FreedAt));
  }
  return Text.length();
}

#define CUDASAN_READ_DIM3(To, Register)                                        \
  (To).X = __nvvm_read_ptx_sreg_##Register##_x();                              \
  (To).Y = __nvvm_read_ptx_sreg_##Register##_y();                              \
  (To).Z = __nvvm_read_ptx_sreg_##Register##_z()

/// The host can read all of it when this returns.
inline void write(Record *To, const Fault &Bad, uint32_t Number = 1) {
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
  To->TextLength = writeText(To, Bad);
  __nvvm_membar_sys();
  To->Complete = Number;
  __nvvm_membar_sys();
}

} // namespace cudasan::device

#endif
