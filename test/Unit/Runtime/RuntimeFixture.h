// A whole runtime on fake devices, with what it prints kept in a file.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_TEST_UNIT_RUNTIME_RUNTIMEFIXTURE_H
#define CUDASAN_TEST_UNIT_RUNTIME_RUNTIMEFIXTURE_H

#include "FakeDevice.h"
#include "host/Runtime.h"

#include <fstream>
#include <gtest/gtest.h>
#include <sstream>

namespace cudasan {

class RuntimeFixture : public testing::Test {
protected:
  RuntimeFixture() { start(""); }
  /// A test that does not read the output expects none.
  void TearDown() override { EXPECT_EQ(takeOutput(), ""); }

  void start(const std::string &OptionText) {
    RuntimeOptions Options;
    Options.LogPath = Log;
    ASSERT_EQ(Options.parse(OptionText), std::nullopt);
    auto Owned = std::make_unique<FakePlatform>();
    Devices = Owned.get();
    Gpu = openContext(0);
    Tested = std::make_unique<Runtime>(
        Options, std::move(Owned),
        ProcessHooks{nullptr, [this] { Tested->awaitKernels(); }});
    Tested->kernelRegistered(&Module, &Stub, "_Z4fillPi");
  }

  /// Makes it the current one.
  std::shared_ptr<FakeGpu> openContext(int Ordinal) {
    Devices->Current = std::make_shared<FakeGpu>();
    Devices->Current->Id = ++LastId;
    Devices->Current->Ordinal = Ordinal;
    return Devices->Current;
  }

  void allocate(uint64_t Begin, uint64_t Size,
                MemoryKind Kind = MemoryKind::Device) {
    Tested->allocated({"cudaMalloc", {}}, Begin, Size, Kind);
  }
  FreeOutcome deallocate(uint64_t Address,
                         FreeFamily Family = FreeFamily::Device) {
    return Tested->freeing({"cudaFree", {}}, Address, Family);
  }
  static void *findAny(const void *Stub) { return const_cast<void *>(Stub); }
  void launch(FunctionFinder Find = findAny) {
    Tested->launching({"cudaLaunchKernel", {}},
                      {&Stub, {1, 1, 1}, {5, 1, 1}, nullptr, &Stream}, Find);
  }

  /// Has launch()'s kernel write just past the object at \p Begin.
  static void overflow(FakeGpu &On, uint64_t Begin) {
    auto *Fault = reinterpret_cast<abi::FaultRecord *>(On.Module.Faults);
    Fault->Object = device::boundsAt<HostMemory>(On.Module, Begin);
    Fault->Position = Fault->Object.End;
    Fault->Size = 4;
    Fault->Root = Begin;
    Fault->KernelHash = abi::hashName("_Z4fillPi", 9);
    Fault->GridSize = {1, 1, 1};
    Fault->BlockSize = {5, 1, 1};
    std::memcpy(Fault->Text, "AWRITE", Fault->TextLength = sizeof "AWRITE");
    __atomic_store_n(&Fault->Complete, 1, __ATOMIC_RELEASE);
  }

  std::string takeOutput() {
    const std::string Path = Log + "." + std::to_string(getpid());
    std::ostringstream Text;
    Text << std::ifstream(Path).rdbuf();
    unlink(Path.c_str());
    return Text.str();
  }

  const std::string Log = testing::TempDir() + "cudasan-runtime-test";
  /// Only their addresses matter.
  char Module = 0, Stub = 0, Stream = 0;
  ContextId LastId = 0;
  FakePlatform *Devices = nullptr;
  std::shared_ptr<FakeGpu> Gpu;
  std::unique_ptr<Runtime> Tested;
};

} // namespace cudasan

#endif
