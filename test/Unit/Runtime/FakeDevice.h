// The runtime's Device and Platform, on top of FakeGpu.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_TEST_UNIT_RUNTIME_FAKEDEVICE_H
#define CUDASAN_TEST_UNIT_RUNTIME_FAKEDEVICE_H

#include "FakeGpu.h"

namespace cudasan {

/// The device holds the runtime to its contract. A blocking call aborts under
/// the session's lock, writes land only at finishWrites(), fresh memory holds
/// garbage, and releasing a block twice fails the test.
std::unique_ptr<Device> openFakeDevice(std::shared_ptr<FakeGpu> Gpu);

struct FakePlatform final : Platform {
  void load() override {
    if (OnLoad)
      OnLoad();
  }
  void memoryOrderedIn(void *) override {}
  std::optional<StreamOwner> ownerOf(void *Stream) override {
    const FakeGpu &Owner = *gpuOf(Stream);
    if (!Owner.IsAlive)
      return std::nullopt;
    return StreamOwner{Owner.Id,
                       Green && isDefaultStream(Stream) ? Green : Owner.Id};
  }
  std::unique_ptr<Device> openOwnerOf(void *Stream) override {
    return openFakeDevice(gpuOf(Stream));
  }
  GraphShape describe(void *Graph) override {
    return *static_cast<GraphShape *>(Graph);
  }

  const std::shared_ptr<FakeGpu> &gpuOf(void *Stream) const {
    const auto Found = Owners.find(Stream);
    return Found == Owners.end() ? Current : Found->second;
  }

  /// The same for all threads.
  std::shared_ptr<FakeGpu> Current;
  /// The green context of Current that is current, or 0.
  ContextId Green = 0;
  /// Any other stream is the current context's.
  std::map<void *, std::shared_ptr<FakeGpu>> Owners;
  std::function<void()> OnLoad;
};

} // namespace cudasan

#endif
