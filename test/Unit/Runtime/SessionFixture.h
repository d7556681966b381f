// A whole session on fake devices, with what it prints kept in a file.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_TEST_UNIT_RUNTIME_SESSIONFIXTURE_H
#define CUDASAN_TEST_UNIT_RUNTIME_SESSIONFIXTURE_H

#include "FakeDevice.h"
#include "host/Session/LockedSession.h"

#include <gmock/gmock.h>

namespace cudasan {

/// Its functions stand for CUDA's calls: each does what the wrapper would do,
/// and what the driver would.
class SessionFixture : public testing::Test {
protected:
  SessionFixture() { start(""); }
  /// A test that does not read the output expects none.
  void TearDown() override { EXPECT_EQ(takeOutput(), ""); }

  /// Starts afresh. By default, the session sees all of the process's calls.
  void start(const std::string &OptionText, LinkedCode Code = wholeProcess());
  static LinkedCode wholeProcess();
  /// Makes it the current one.
  std::shared_ptr<FakeGpu> openContext(int Ordinal);
  void reset(FakeGpu &Which);

  /// These return the size that the driver was asked for.
  size_t allocate(uint64_t Begin, uint64_t Size,
                  MemoryKind Kind = MemoryKind::Device);
  size_t allocateIn(void *In, uint64_t Begin, uint64_t Size);
  /// The driver is out of memory for each size that \p Fits refuses. Returns 0
  /// if it has been so for all.
  size_t allocateIf(const std::function<bool(size_t)> &Fits, uint64_t Begin,
                    const AllocationRequest &Asked);
  FreeOutcome deallocate(uint64_t Address,
                         FreeFamily Family = FreeFamily::Device);
  FreeOutcome freeIn(void *In, uint64_t Address);
  /// Makes a call that runs out of memory once.
  void runShort();
  /// Unchecked code frees the block, and gets its address again.
  void replaceUnseen(uint64_t Begin);

  /// The device has \p Bytes free. Returns what the program is told.
  size_t queryMemory(size_t Bytes);
  Status setIn(void *In, Span Bytes);
  Status setIn(void *In, uint64_t Address) {
    return setIn(In, linearSpan(Address, 1));
  }
  /// Of the stream, or of the current context. \p Meanwhile comes after the
  /// work has ended, and before the call returns.
  void synchronize(void *In = nullptr,
                   const std::function<void()> &Meanwhile = nullptr);

  struct Launch {
    void *In;
    uint64_t Pointer = 0;
    /// What the kernel does when the stream gets there.
    std::function<void()> Body = nullptr;
    /// Null for Stub.
    const void *Kernel = nullptr;
    /// CUDA's answers, for the kernel itself and for a bounded entry.
    Status Result = Success, BoundedResult = Success;
    /// It is called inside CUDA's call, before the kernel is queued.
    std::function<void()> Meanwhile = nullptr;
    abi::Dim3 Block = {5, 1, 1};
    const char *Api = "cudaLaunchKernel";
  };
  struct Launched {
    Status Result;
    /// The bounded entry that ran, if any, and the bounds that it was given.
    std::optional<abi::EntryKind> Entry = std::nullopt;
    Ends Given = {};
  };
  Launched launch(const Launch &Asked);
  Launched launch() { return launch({&Stream}); }
  Launched launchIn(void *In, uint64_t Pointer = 0) {
    return launch({In, Pointer});
  }
  /// As cudaFuncGetAttributes does or, if \p IsExposed, cudaGetFuncBySymbol.
  void loadKernel(bool IsExposed = false);

  /// Has launch()'s kernel write just past the object at \p Begin.
  static void overflow(FakeGpu &On, uint64_t Begin);
  /// Has it do so now. Returns whether the report names a launch.
  bool isLaunchLogged(uint64_t Begin);
  std::string takeOutput();

  const std::string Log = testing::TempDir() + "cudasan-runtime-test";
  /// Only their addresses matter.
  char Stub = 0, Stream = 0, Other = 0, Event = 0, Pool = 0;
  ContextId LastId = 0;
  std::shared_ptr<FakeAddressSpace> Program;
  FakePlatform *Devices = nullptr;
  std::shared_ptr<FakeGpu> Gpu;
  std::unique_ptr<LockedSession> Tested;

private:
  FreeOutcome free(const char *Api, uint64_t Address, FreeFamily Family,
                   void *In);
  Status findFunction(const void *Kernel, void *&Function) const;
};

} // namespace cudasan

#endif
