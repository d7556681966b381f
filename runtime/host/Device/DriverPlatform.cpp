// Finds the contexts that streams and threads belong to.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DriverContext.h"
#include "DriverGraphs.h"
#include "ThreadExit.h"

#include <unordered_map>

namespace cudasan {
namespace {

CUcontext contextOf(void *Stream) {
  if (isDefaultStream(Stream))
    return currentContext();
  CUcontext Owner = nullptr;
  driver().cuStreamGetCtx(static_cast<CUstream>(Stream), &Owner);
  return Owner;
}

/// For a green context, its primary one, and otherwise the same. Only a stream
/// can tell, and a question about one of the program's could end its capture.
CUcontext primaryOf(CUcontext Context) {
  const BesideCaptures Scope(Context);
  CUstream Own = nullptr;
  if (driver().cuStreamCreate(&Own, CU_STREAM_NON_BLOCKING))
    return Context;
  CUcontext Primary = nullptr;
  void *Green = nullptr;
  driver().GetPrimaryContext(Own, &Primary, &Green);
  driver().cuStreamDestroy(Own);
  return Green && Primary ? Primary : Context;
}

class DriverPlatform final : public Platform {
public:
  void load() override { driver(); }

  std::optional<StreamOwner> ownerOf(void *Stream) override {
    CUcontext Context = contextOf(Stream);
    const std::optional<ContextId> Scope = idOf(Context);
    if (!Scope)
      return std::nullopt;
    const auto [Known, IsNew] = Primaries.try_emplace(*Scope);
    if (IsNew)
      Known->second = idOf(primaryOf(Context)).value_or(*Scope);
    return StreamOwner{Known->second, *Scope};
  }

  std::unique_ptr<Device> openOwnerOf(void *Stream) override {
    return openDriverDevice(primaryOf(contextOf(Stream)));
  }

  GraphShape describe(void *Graph) override {
    return describeGraph(static_cast<CUgraph>(Graph));
  }

  void memoryOrderedIn(void *Stream) override {
    if (Stream == perThreadStream())
      drainOwnStreamAtThreadExit();
  }

private:
  /// By the id of each context that has been seen.
  std::unordered_map<ContextId, ContextId> Primaries;
};

} // namespace

std::unique_ptr<Platform> createDriverPlatform() {
  return std::make_unique<DriverPlatform>();
}

} // namespace cudasan
