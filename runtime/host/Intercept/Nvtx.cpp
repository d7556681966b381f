// Receives NVTX's memory annotations, as a tool that is linked or preloaded.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "NvtxTypes.h"
#include "host/Session/Session.h"

using namespace cudasan;

// NOLINTBEGIN(readability-identifier-naming)
/// NVTX's headers define this in each executable or library that uses them. It
/// is called unless NVTX_INJECTION64_PATH names another tool.
extern "C" __attribute__((weak, visibility("hidden"))) int (
    *InitializeInjectionNvtxExtension_fnptr)(nvtx::Module *);
// NOLINTEND(readability-identifier-naming)

namespace {

/// A registered string is known only to a tool that takes all of NVTX.
std::string textOf(uint32_t Type, const void *Text) {
  std::string Narrow;
  if (Text && Type == nvtx::AsciiText)
    Narrow = static_cast<const char *>(Text);
  if (Text && Type == nvtx::WideText)
    for (const wchar_t C :
         std::wstring_view(static_cast<const wchar_t *>(Text)))
      Narrow += C < 128 ? static_cast<char>(C) : '?';
  return Narrow;
}

bool isReference(uint32_t Type) {
  return Type == nvtx::ByPointer || Type == nvtx::ByHandle;
}

#define CUDASAN_SITE(Api)                                                      \
  CallSite { Api, __builtin_return_address(0) }

// The first parameter of each is the domain.

uint64_t registerHeap(void *, const nvtx::Heap *Heap) {
  // An array is not checked, and its handle must not be another heap's.
  if (!Heap || Heap->Type != nvtx::VirtualAddresses || !Heap->Bytes)
    return UINT64_MAX;
  return session().poolChanged(CUDASAN_SITE("nvtxMemHeapRegister"),
                               {Heap->Usage == nvtx::SubAllocatorUsage
                                    ? PoolEvent::SubAllocatorRegistered
                                    : PoolEvent::HeapRegistered,
                                {Heap->Bytes->Begin, Heap->Bytes->Size},
                                {},
                                textOf(Heap->NameType, Heap->Name)});
}

void unregisterHeap(void *, uint64_t Heap) {
  session().poolChanged(CUDASAN_SITE("nvtxMemHeapUnregister"),
                        {PoolEvent::HeapUnregistered, {}, {Heap, true}});
}

void resetHeap(void *, uint64_t Heap) {
  session().poolChanged(CUDASAN_SITE("nvtxMemHeapReset"),
                        {PoolEvent::HeapReset, {}, {Heap, true}});
}

void registerRegions(void *, const nvtx::RegisterBatch *Batch) {
  if (!Batch || Batch->Type != nvtx::VirtualAddresses)
    return;
  for (size_t I = 0; I < Batch->Items.size(); ++I) {
    const uint64_t Handle =
        session().poolChanged(CUDASAN_SITE("nvtxMemRegionsRegister"),
                              {PoolEvent::RegionRegistered,
                               {Batch->Items[I].Begin, Batch->Items[I].Size},
                               {Batch->Heap, true}});
    if (Batch->HandlesOut)
      Batch->HandlesOut[I] = Handle;
  }
}

void resizeRegions(void *, const nvtx::Batch<nvtx::Range> *Batch) {
  if (!Batch || Batch->Type != nvtx::VirtualAddresses)
    return;
  for (size_t I = 0; I < Batch->Items.size(); ++I)
    session().poolChanged(CUDASAN_SITE("nvtxMemRegionsResize"),
                          {PoolEvent::RegionResized,
                           {Batch->Items[I].Begin, Batch->Items[I].Size}});
}

void unregisterRegions(void *, const nvtx::Batch<uint64_t> *Batch) {
  if (!Batch || !isReference(Batch->Type))
    return;
  for (size_t I = 0; I < Batch->Items.size(); ++I)
    session().poolChanged(CUDASAN_SITE("nvtxMemRegionsUnregister"),
                          {PoolEvent::RegionUnregistered,
                           {},
                           {Batch->Items[I], Batch->Type == nvtx::ByHandle}});
}

void nameRegions(void *, const nvtx::Batch<nvtx::Naming> *Batch) {
  for (size_t I = 0; Batch && I < Batch->Items.size(); ++I)
    if (const nvtx::Naming &N = Batch->Items[I]; isReference(N.ReferenceType))
      session().poolChanged(CUDASAN_SITE("nvtxMemRegionsName"),
                            {PoolEvent::RegionNamed,
                             {},
                             {N.Region, N.ReferenceType == nvtx::ByHandle},
                             textOf(N.NameType, N.Name)});
}

template <class... Callback> void fill(intptr_t *Slots, Callback *...Each) {
  ((*Slots++ = reinterpret_cast<intptr_t>(Each)), ...);
}

int attach(nvtx::Module *Extension) {
  constexpr size_t SlotsUsed = 7;
  if (Extension->Id != nvtx::MemoryModule ||
      Extension->Compatibility != nvtx::MemoryCompatibility ||
      !Extension->SegmentCount || Extension->Segments->SlotCount < SlotsUsed)
    return 0;
  fill(Extension->Segments->Slots, registerHeap, unregisterHeap, resetHeap,
       registerRegions, resizeRegions, unregisterRegions, nameRegions);
  return 1;
}

void expectPools() {
  LinkedCode Code;
  Code.DescribesPools = true;
  session().codeLinked(Code);
}

/// A tool of the program's own keeps its place.
__attribute__((constructor(101))) void offerAsTool() {
  if (!&InitializeInjectionNvtxExtension_fnptr ||
      InitializeInjectionNvtxExtension_fnptr)
    return;
  InitializeInjectionNvtxExtension_fnptr = attach;
  expectPools();
}

} // namespace

/// `cudasan run` names the preloaded library in NVTX_INJECTION64_PATH.
extern "C" [[gnu::visibility("default")]] int
// NOLINTNEXTLINE(readability-identifier-naming)
InitializeInjectionNvtxExtension(nvtx::Module *Extension) {
  if (!attach(Extension))
    return 0;
  expectPools();
  return 1;
}
