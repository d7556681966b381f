// The programs with which the device runtime follows unwritten values.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ABI_STEPS_H
#define CUDASAN_ABI_STEPS_H

// The pass cuts a function into stretches of straight-line code, and describes
// each one's data flow as a program of steps. The kernel itself only tests what
// it loads and stores for Poison. It has the runtime interpret the program if a
// test hits, or if the thread's mode is not 0.

#include "cudasan/ABI/Values.h"

namespace cudasan::abi {

/// The bits of a thread's mode.
enum ValueMode : uint32_t {
  /// Some value of the running function has unwritten bits.
  HoldsUnwritten = 1,
  /// The block may have ValueState::Notes, which the kernel's tests cannot see.
  HasNotes = 2,
  /// Only in the mode that the runtime is given: one of those tests has hit,
  /// other than of a store to global memory.
  HasHit = 4,
  /// There may be ValueState::OpenParts, so stores look up their lines.
  HasOpenParts = 8,
  /// The rest counts the stretches whose loads from global memory the runtime
  /// is still to look up in ValueState::Parts.
  OneExactStretch = 16,
};

/// A and B stand for the unwritten bits of two values, and X, Y and Z for
/// values themselves. An address is X + Constant.
enum class Operation : uint8_t {
  // These only move bits.
  Move,
  /// Of two values that have no bit in common.
  Join,
  /// By Y.
  ShiftLeft,
  ShiftRight,
  /// Of X and Y, whose written bits may decide the result.
  And,
  Or,
  /// X ? A : B
  Select,
  /// PTX's `prmt`, with the selector Y.
  Permute,

  /// It computes only with an operand that is unwritten in full. Code toggles
  /// one
  /// bit-field beside others that are unset.
  Xor,

  // These compute.
  ShiftRightSigned,
  /// Any bit may carry into those above it, unless a value is taken back out of
  /// a sum, as an exclusive scan does.
  Add,
  Subtract,
  /// The same, unless X or Y is a written 0.
  Multiply,
  /// Any bit may change all.
  Mix,
  /// The same within each 16 bits.
  MixHalves,
  /// Only an operand that is unwritten in full changes the result. Code counts
  /// the bits of a mask's last word, and then subtracts those past its end.
  Count,
  /// X with Y. The flags are a Comparison.
  Compare,
  /// A, unless B is unwritten, which has chosen it.
  Decide,
  /// A if X is a NaN. The flags are a NanFormat.
  KeepIfNan,

  // Sources. Each gives A where it does not happen.
  /// X is the site of a variable that is still unset, or 0.
  Declared,
  Load,
  /// One register, Y, of a matrix. All the warp's lanes come here.
  LoadFragment,

  // Memory has been written.
  /// Y may be the byte that a store of one byte has replaced.
  Store,
  /// Comes before a store of the 1 or 2 bytes Y to global memory.
  PrepareStore,
  /// From Y to Z. The flags are an AtomicUse.
  Atomic,
  /// Z bytes from Y. Without Y, each is like A.
  CopyRange,
  /// Shared or local memory may have been written in an unknown way.
  Forget,

  // The value X is an argument or a result, and Constant says which.
  Send,
  Receive,

  // Uses of A.
  Use,
  /// Only if it came from global memory.
  UseOfGlobal,
  UseIfComputed,

  // Among the lanes in the mask X.
  /// From lane Y, within the segment Z. The flags are a ShuffleMode.
  Shuffle,
  /// For `any` and `all`, Y is the predicate and Z the program's own mask. The
  /// flags are a VoteKind.
  Vote,
};

enum class Comparison : uint8_t { Equal, Unsigned, Signed };
enum class NanFormat : uint8_t { Float, Double, Halves };
enum class AtomicUse : uint8_t { Never, Always, IfUnchanged };
enum class ShuffleMode : uint8_t { Index, Up, Down, Butterfly };
enum class VoteKind : uint8_t { Ballot, Any, All, Reduction };

/// The flags of a step that has an address.
enum AccessFlag : uint8_t {
  /// All of the object's writers watch for real shorts, or real bytes, that
  /// equal Poison's. So such a part of a word is unwritten.
  ByHalves = 1,
  ByBytes = 2,
  /// Every write of the kernel's shared and local memory is a step.
  IsSealed = 4,
  /// What it reads from shared or local memory, or from any, is not reported.
  IsQuietInBlock = 8,
  IsQuiet = 16,
  /// The address wraps round at 32 bits.
  IsInShared = 32,
  /// A value that it stores is no use.
  IsIgnored = 64,
  /// The source reads a number here, and does not copy a struct.
  IsNumber = 128,
};

/// Where a value's unwritten bits are kept: 4 times the index of a word of the
/// frame, plus the count of its words. 0 is a value that has none. The first
/// word is 0 or a token. A value that is not followed bit by bit has no more.
using BitsPlace = uint16_t;

struct Step {
  /// In place of the index of a captured value.
  static constexpr uint8_t TheConstant = 0xFF, Nothing = 0xFE;

  Operation Does;
  /// Of the result, or else of A.
  uint8_t Bits;
  uint8_t Flags;
  uint8_t X, Y, Z;
  BitsPlace To, A, B;
  int32_t Constant;
  uint32_t Site;
};
static_assert(sizeof(Step) == 20);

/// Lies in the table of groups, and is followed by its steps.
struct Program {
  /// A bit for each of the frame's first words that starts a value which is
  /// needed after the stretch.
  uint64_t Kept;
  uint32_t StepCount;
  /// Tells a sealed kernel's shared and local addresses from other kernels'.
  uint32_t Kernel;
  uint16_t CapturedCount, WordCount;
  /// Some value that is needed later lies beyond the bits of Kept.
  uint8_t KeepsMore;
  /// Other lanes run it too, and would wait for this one.
  uint8_t IsOfWarp;
  uint16_t Unused;
};
static_assert(sizeof(Program) == 24);

/// On the stack of the function. It is followed by the values that the stretch
/// has captured, in 64 bits each, and then by the words of the slots.
struct ValueFrame {
  uint64_t CallPath, Launch;
};
static_assert(sizeof(ValueFrame) == 16);

} // namespace cudasan::abi

#endif
