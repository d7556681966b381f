// NVTX's heaps and regions are pools and their blocks.
//
// REQUIRES: nvtx
// RUN: %clangxx_sanitized -O1 %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t named 2>&1 | FileCheck %s --check-prefix=NAMED
// RUN: %run --exit=1 %t empty 2>&1 | FileCheck %s --check-prefix=EMPTY
// RUN: %run --exit=1 %t resized 2>&1 | FileCheck %s --check-prefix=RESIZED
// RUN: %run --exit=1 %t handle 2>&1 | FileCheck %s --check-prefix=HANDLE
// RUN: %run --exit=1 %t reset 2>&1 | FileCheck %s --check-prefix=RESET
// RUN: %run --exit=1 %t nested 2>&1 | FileCheck %s --check-prefix=NESTED
// RUN: %run --exit=1 %t twice 2>&1 | FileCheck %s --check-prefix=TWICE

#include "Inputs/Kernels.h"

#include <nvtx3/nvToolsExtMem.h>

using Range = nvtxMemVirtualRangeDesc_t;

template <typename Description> static Description fresh() {
  return {NVTX_EXT_COMPATID_MEM, sizeof(Description)};
}

static nvtxMemHeapHandle_t
addHeap(int *Begin, size_t Bytes,
        uint32_t Usage = NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR) {
  const Range Whole = {Bytes, Begin};
  auto Heap = fresh<nvtxMemHeapDesc_t>();
  Heap.usage = Usage;
  Heap.type = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
  Heap.typeSpecificDescSize = sizeof Whole;
  Heap.typeSpecificDesc = &Whole;
  Heap.messageType = NVTX_MESSAGE_TYPE_ASCII;
  Heap.message.ascii = "arena";
  return nvtxMemHeapRegister(nullptr, &Heap);
}

static void addRegions(nvtxMemHeapHandle_t Heap,
                       std::initializer_list<Range> Regions,
                       nvtxMemRegionHandle_t *Handles = nullptr) {
  auto Batch = fresh<nvtxMemRegionsRegisterBatch_t>();
  Batch.regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
  Batch.heap = Heap;
  Batch.regionCount = Regions.size();
  Batch.regionDescElementSize = sizeof(Range);
  Batch.regionDescElements = Regions.begin();
  Batch.regionHandleElementsOut = Handles;
  nvtxMemRegionsRegister(nullptr, &Batch);
}

static void resizeRegion(Range Region) {
  auto Batch = fresh<nvtxMemRegionsResizeBatch_t>();
  Batch.regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
  Batch.regionDescCount = 1;
  Batch.regionDescElementSize = sizeof Region;
  Batch.regionDescElements = &Region;
  nvtxMemRegionsResize(nullptr, &Batch);
}

static void removeRegion(const void *Which,
                         uint32_t Type = NVTX_MEM_REGION_REF_TYPE_POINTER) {
  const nvtxMemRegionRef_t Region = {Which};
  auto Batch = fresh<nvtxMemRegionsUnregisterBatch_t>();
  Batch.refType = Type;
  Batch.refCount = 1;
  Batch.refElementSize = sizeof Region;
  Batch.refElements = &Region;
  nvtxMemRegionsUnregister(nullptr, &Batch);
}

static void nameRegion(int *Begin, const char *Name) {
  nvtxMemRegionNameDesc_t Naming = {
      NVTX_MEM_REGION_REF_TYPE_POINTER, NVTX_MESSAGE_TYPE_ASCII, {Begin}};
  Naming.name.ascii = Name;
  auto Batch = fresh<nvtxMemRegionsNameBatch_t>();
  Batch.regionCount = 1;
  Batch.regionElementSize = sizeof Naming;
  Batch.regionElements = &Naming;
  nvtxMemRegionsName(nullptr, &Batch);
}

static void namedCase(bool Bug) {
  // NAMED: out-of-bounds WRITE of size 4 in global memory
  // NAMED: 0 bytes after the 40-byte pool block 'weights' that argument 'Out'
  // NAMED-NEXT: the block is in the pool 'arena'
  // NAMED-NEXT: allocated by nvtxMemRegionsRegister at:
  // NAMED: namedCase(bool) {{.*}}nvtx.cu:[[@LINE+2]]
  int *Slab = sequence(256);
  addRegions(addHeap(Slab, 1024), {{16, Slab}, {40, Slab + 16}});
  nameRegion(Slab + 16, "weights");
  fill<<<1, 10 + Bug>>>(Slab + 16);
  EXPECT(result(Slab + 25) == 7);
}

static void emptyCase(bool Bug) {
  // EMPTY: out-of-bounds WRITE of size 4
  // EMPTY: 20 bytes inside the 1024-byte pool 'arena'
  // EMPTY-NEXT: none of its blocks is there
  int *Slab = sequence(256);
  nvtxMemHeapHandle_t Heap = addHeap(Slab, 1024);
  if (!Bug)
    nvtxMemHeapUnregister(nullptr, Heap);
  fill<<<1, 1>>>(Slab, 5);
  EXPECT(result(Slab + 5) == 7);
}

static void resizedCase(bool Bug) {
  // RESIZED: 0 bytes after the 8-byte pool block
  int *Slab = sequence(256);
  addRegions(addHeap(Slab, 1024), {{40, Slab}});
  resizeRegion({80, Slab});
  fill<<<1, 20>>>(Slab);
  resizeRegion({8, Slab});
  fill<<<1, 2 + Bug>>>(Slab);
  EXPECT(result(Slab + 1) == 7);
}

static void handleCase(bool Bug) {
  // HANDLE: use-after-free WRITE of size 4
  // HANDLE: 0 bytes inside the 40-byte pool block
  // HANDLE: freed by nvtxMemRegionsUnregister at:
  int *Slab = sequence(256);
  nvtxMemRegionHandle_t Handles[2];
  addRegions(addHeap(Slab, 1024), {{16, Slab}, {40, Slab + 4}}, Handles);
  fill<<<1, 4>>>(Slab);
  removeRegion(Handles[Bug], NVTX_MEM_REGION_REF_TYPE_HANDLE);
  fill<<<1, 1>>>(Slab + 4);
  EXPECT(result(Slab + 4) == 7);
}

static void resetCase(bool Bug) {
  // RESET: use-after-free WRITE of size 4
  // RESET: freed by nvtxMemHeapReset at:
  int *Slab = sequence(256);
  nvtxMemHeapHandle_t Heap = addHeap(Slab, 1024);
  addRegions(Heap, {{40, Slab}});
  nvtxMemHeapReset(nullptr, Heap);
  removeRegion(Slab);
  if (!Bug)
    addRegions(Heap, {{4, Slab}});
  fill<<<1, 1>>>(Slab);
  EXPECT(result(Slab) == 7);
}

static void nestedCase(bool Bug) {
  // NESTED: 0 bytes after the 8-byte pool block
  int *Slab = sequence(256);
  addRegions(addHeap(Slab, 1024), {{400, Slab}});
  nvtxMemHeapHandle_t Inner = addHeap(Slab, 400);
  addRegions(Inner, {{8, Slab}});
  fill<<<1, 2 + Bug>>>(Slab);
  waitForKernels();
  nvtxMemHeapUnregister(nullptr, Inner);
  fill<<<1, 100>>>(Slab);
  EXPECT(result(Slab + 99) == 7);
}

static void twiceCase(bool Bug) {
  // TWICE: double-free of {{.*}} by nvtxMemRegionsUnregister
  // TWICE: twiceCase(bool) {{.*}}nvtx.cu:[[@LINE+8]]
  // TWICE: freed by nvtxMemRegionsUnregister at:
  int *Slab = sequence(256);
  nvtxMemHeapHandle_t Heap = addHeap(Slab, 1024);
  addRegions(Heap, {{40, Slab}});
  removeRegion(Slab);
  if (!Bug)
    addRegions(Heap, {{0, Slab}});
  removeRegion(Slab);
}

/// Outside a sub-allocator, regions only describe memory.
static void layoutCase(bool) {
  int *Slab = sequence(256);
  addRegions(addHeap(Slab, 1024, NVTX_MEM_HEAP_USAGE_TYPE_LAYOUT), {{8, Slab}});
  addRegions(NVTX_MEM_HEAP_HANDLE_PROCESS_WIDE, {{8, Slab + 8}});
  removeRegion(Slab + 8);
  fill<<<1, 256>>>(Slab);
  EXPECT(result(Slab + 8) == 7);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"named", namedCase},
                   {"empty", emptyCase},
                   {"resized", resizedCase},
                   {"handle", handleCase},
                   {"reset", resetCase},
                   {"nested", nestedCase},
                   {"twice", twiceCase},
                   {"layout", layoutCase}});
}
