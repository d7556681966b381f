// One error, as a value from which every output format is rendered.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_REPORT_REPORT_H
#define CUDASAN_RUNTIME_REPORT_REPORT_H

#include "Bug.h"
#include "cudasan/ABI/Core.h"

#include <optional>
#include <string>
#include <vector>

namespace cudasan {

enum class ErrorKind : uint8_t {
#define CUDASAN_KIND(Enumerator, Name, Meaning) Enumerator,
#include "Kinds.inc"
#undef CUDASAN_KIND
};

struct Report {
  struct Access {
    std::string Operation; ///< READ or WRITE; empty for a free.
    std::string Space;
    uint64_t Size = 0;
    abi::Dim3 Thread = {}, Block = {};
    int Device = 0;
  };
  struct Object {
    std::string Description; ///< "allocation", "shared variable 'tile'".
    uint64_t Size = 0;
    int64_t Offset = 0;   ///< Of the address, from the object's start.
    std::string Argument; ///< The argument that points into it.
  };
  struct Call {
    std::string Api;
    Stack Frames;
  };
  struct Note {
    std::string Text;
    Stack Frames = {};
  };
  struct Launch {
    abi::Dim3 Grid, Block;
    Stack Frames;
  };
  struct Waiters {
    abi::Dim3 Block, FirstThread;
    uint64_t Count;
    std::string For;
    Stack Frames;
  };
  struct Leaked {
    uint64_t Bytes, Allocations;
  };
  enum class Ending : uint8_t { Nothing, Kernel, Process };

  ErrorKind Kind = ErrorKind::OutOfBounds;
  /// What the error has stopped.
  Ending Ended = Ending::Nothing;
  /// A host error has the API that was called. A bad copy has an access too.
  std::optional<Access> BadAccess;
  std::string Api;
  Stack Where;
  std::string Kernel; ///< Demangled.

  /// How often the site has failed, if the kernel went on. For an api-error,
  /// how often the launch has failed.
  uint64_t Count = 0;
  /// Whether the operation was carried out all the same.
  bool WentOn = false;
  /// Completes the headline of an error that is no access or call.
  std::string Problem;
  /// The other thread's part in a race or at a barrier, to follow "while".
  std::optional<Note> Other;

  std::optional<uint64_t> Address;
  std::optional<Object> Near;
  std::optional<Leaked> Leak;
  /// The threads of a stuck block, by where they wait. The first are at Where.
  std::vector<Waiters> Waiting;
  /// Sentences that follow the address's place, each with its stack if it has
  /// one.
  std::vector<Note> Notes;
  std::optional<Call> Freed, Allocated;
  /// More than one where launches that were in flight cannot be told apart.
  /// An api-error has one, with no frames: its stack is Where.
  std::vector<Launch> Launches;
  /// Lines that come just before the summary.
  std::vector<std::string> Closing;
};

const char *nameOf(ErrorKind Kind);
Bug bugOf(const Report &R);

/// \p Prefix starts the headline.
std::string renderText(const Report &R, const std::string &Prefix);
/// One line for a site that has failed again since its report.
std::string renderTotal(const Report &R);
std::string renderRefusal(const std::string &Feature, const Stack &Where);

} // namespace cudasan

#endif
