// The part of the ABI for races with Hopper's asynchronous operations, and in
// other blocks' shared memory. The design is in runtime/device/Hopper/Lines.h.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ABI_HOPPER_H
#define CUDASAN_ABI_HOPPER_H

#include "cudasan/ABI/Handoffs.h"

namespace cudasan::abi {

/// The two kinds of operation that are committed and awaited in groups.
enum class Queue : uint8_t {
  Copies,   ///< A thread's `cp.async.bulk` with `.bulk_group`.
  Products, ///< A warp group's `wgmma.mma_async`.
};

/// What the pass tells a kernel's threads of all the code that they may run.
enum HopperTrait : uint8_t {
  Multiplies = 1,
  /// Its writes of shared memory include those of the older `cp.async`.
  HasSmallCopies = 2,
  /// It may wait for a flag in memory that is no mbarrier.
  ReadsFlags = 4,
  /// One statement of inline PTX has the cluster's barrier and other steps.
  HidesClusterBarrier = 8,
};

/// The shared memory that one side of a bulk or tensor copy is in.
enum class CopySide : uint8_t { Source, Destination };

/// In place of the size of a tensor copy whose box is not known.
constexpr uint32_t UnknownCopySize = UINT32_MAX;

/// In place of the parity that a wait on an mbarrier names.
constexpr uint32_t EitherPhase = 2;

/// Of A and B in `D += A * B`.
constexpr uint32_t RowsOfLeftOperand = 64;

/// A kernel with these checks has this much of a thread's stack after its
/// KnowledgeSize bytes.
constexpr size_t HopperStateSize = 192;

struct HopperTables {
  /// For a group of operations, 0 until it has been waited for, and then the
  /// time of that wait.
  Cell Groups[1 << 14];
  /// For each block, a moment after the writes that its proxy fences may cover.
  uint64_t ProxyFences[1 << 14];
};

} // namespace cudasan::abi

#endif
