// Finds the contexts that streams and threads belong to.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DriverContext.h"
#include "DriverGraphs.h"

#include <unordered_map>

namespace cudasan {
namespace {

/// For a green context's stream, the primary context.
CUcontext contextOf(void *Stream) {
  CUcontext Owner = nullptr;
  void *Green = nullptr;
  if (driver().GetPrimaryContext(static_cast<CUstream>(Stream), &Owner, &Green))
    driver().cuStreamGetCtx(static_cast<CUstream>(Stream), &Owner);
  return Owner;
}

class DriverPlatform final : public Platform {
public:
  void load() override { driver(); }

  std::optional<StreamOwner> ownerOf(void *Stream) override {
    if (!isDefaultStream(Stream)) {
      const std::optional<ContextId> Id = idOf(contextOf(Stream));
      return Id ? std::optional(StreamOwner{*Id, *Id}) : std::nullopt;
    }
    CUcontext Current = nullptr;
    driver().cuCtxGetCurrent(&Current);
    const std::optional<ContextId> Scope = idOf(Current);
    if (!Scope)
      return std::nullopt;
    const auto [Known, IsNew] = Primaries.try_emplace(*Scope);
    if (IsNew)
      Known->second = idOf(ownerOfDefaults()).value_or(*Scope);
    return StreamOwner{Known->second, *Scope};
  }

  std::unique_ptr<Device> openOwnerOf(void *Stream) override {
    return openDriverDevice(isDefaultStream(Stream) ? ownerOfDefaults()
                                                    : contextOf(Stream));
  }

  GraphShape describe(void *Graph) override {
    return describeGraph(static_cast<CUgraph>(Graph));
  }

private:
  /// A question about the legacy stream could invalidate a capture.
  static CUcontext ownerOfDefaults() {
    CUcontext Owner = contextOf(perThreadStream());
    if (!Owner)
      driver().cuCtxGetCurrent(&Owner);
    return Owner;
  }

  /// By the id of each context that has been current.
  std::unordered_map<ContextId, ContextId> Primaries;
};

} // namespace

std::unique_ptr<Platform> createDriverPlatform() {
  return std::make_unique<DriverPlatform>();
}

} // namespace cudasan
