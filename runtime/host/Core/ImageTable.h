// Under `cudasan run`: which image each module, library and kernel came from.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_IMAGETABLE_H
#define CUDASAN_RUNTIME_HOST_CORE_IMAGETABLE_H

#include "host/Device/Device.h"

#include <map>
#include <unordered_map>
#include <utility>

namespace cudasan {

struct LoadedImage {
  /// Null for one of NVIDIA's closed libraries.
  std::unique_ptr<CodeImage> Bytes;
  /// Set once one kernel's answer has said so, which then holds for all.
  std::optional<Answer> LacksPTX = std::nullopt;
  /// The module that has each kernel's checked copy.
  std::map<std::pair<ContextId, std::string>, void *> StandIns = {};
  /// Its keys in the table.
  std::vector<const void *> Handles = {};
};

class ImageTable {
public:
  using Ref = std::shared_ptr<LoadedImage>;

  /// With no \p Image, it forgets what an earlier handle at that address meant.
  void add(const void *Handle, const Ref &Image) {
    if (!Image)
      ByHandle.erase(Handle);
    else if (std::exchange(ByHandle[Handle], Image) != Image)
      Image->Handles.push_back(Handle);
  }

  Ref find(const void *Handle) const {
    const auto Found = ByHandle.find(Handle);
    return Found == ByHandle.end() ? nullptr : Found->second;
  }

  /// Forgets all handles of the image behind \p Handle, and returns it.
  Ref remove(const void *Handle) {
    Ref Image = find(Handle);
    if (Image)
      for (const void *Each : Image->Handles)
        if (find(Each) == Image)
          ByHandle.erase(Each);
    return Image;
  }

private:
  std::unordered_map<const void *, Ref> ByHandle;
};

} // namespace cudasan

#endif
