// Launches CUDA Fortran's kernels.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Runtime.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace cudasan::fortran {
namespace {

using abi::fortran::LaunchShape;

/// The descriptors of modules' allocatables and pointers, of which kernels read
/// copies. Comparing them at each launch finds every change, also one made
/// through a dummy argument.
class Mirrors {
public:
  static Mirrors &get() {
    static Mirrors *const One = new Mirrors;
    return *One;
  }

  void add(std::string_view Descriptor) {
    const std::lock_guard Lock(Mutex);
    All.push_back({Descriptor, {}});
  }

  void update(cudaStream_t Stream, const char *Where) {
    const std::lock_guard Lock(Mutex);
    int Device = 0;
    if (All.empty() || cudaGetDevice(&Device) != cudaSuccess)
      return;
    bool HasChanged = false;
    for (Mirror &Each : All) {
      std::string &Sent = Each.SentTo[Device];
      if (Sent == Each.OnHost)
        continue;
      Sent = Each.OnHost;
      require(cudaMemcpyToSymbolAsync(Each.OnHost.data(), Sent.data(),
                                      Sent.size(), 0, cudaMemcpyHostToDevice,
                                      Stream),
              Where, "updating a module's array");
      HasChanged = true;
    }
    // A kernel in another stream may be the next to read them.
    if (HasChanged)
      require(cudaStreamSynchronize(Stream), Where,
              "updating a module's array");
  }

private:
  struct Mirror {
    std::string_view OnHost;
    std::map<int, std::string> SentTo;
  };

  std::mutex Mutex;
  std::vector<Mirror> All;
};

/// The descriptors of modules' allocatables that kernels take after their own
/// arguments. A caller in another file cannot know which those are.
class AddedArguments {
public:
  static AddedArguments &get() {
    static AddedArguments *const One = new AddedArguments;
    return *One;
  }

  void add(const void *Kernel, size_t Place, void *Descriptor) {
    const std::lock_guard Lock(Mutex);
    std::vector<void *> &Added = ByKernel[Kernel];
    Added.resize(std::max(Added.size(), Place + 1));
    Added[Place] = Descriptor;
  }

  /// Empty if \p Kernel takes only its \p Own arguments.
  std::vector<void *> complete(const void *Kernel, void *const *Own) {
    const std::lock_guard Lock(Mutex);
    const auto Found = ByKernel.find(Kernel);
    if (Found == ByKernel.end())
      return {};
    std::vector<void *> All = Found->second;
    for (size_t Place = 0; !All[Place]; ++Place)
      All[Place] = Own[Place];
    return All;
  }

private:
  std::mutex Mutex;
  /// With null in the places of the kernel's own arguments.
  std::map<const void *, std::vector<void *>> ByKernel;
};

/// A reduction whose launch has failed has no result.
thread_local cudaError_t LastLaunch = cudaSuccess;

cudaStream_t streamOf(const cudaStream_t *Given) {
  return Given ? *Given : defaultStream();
}

dim3 toDim3(const int32_t (&Sizes)[3]) {
  return {unsigned(Sizes[0]), unsigned(Sizes[1]), unsigned(Sizes[2])};
}

} // namespace

cudaStream_t &defaultStream() {
  thread_local cudaStream_t Stream = nullptr;
  return Stream;
}

extern "C" {

void __cudasan_cuf_mirror(const char *Descriptor, size_t Size) {
  Mirrors::get().add({Descriptor, Size});
}

void __cudasan_cuf_add_argument(const void *Kernel, size_t Place,
                                void *Descriptor) {
  AddedArguments::get().add(Kernel, Place, Descriptor);
}

/// As with C++'s chevrons, an error is left for cudaGetLastError.
void __cudasan_cuf_launch(const void *Kernel, const LaunchShape *Shape,
                          int32_t SharedBytes, const cudaStream_t *Given,
                          void **Arguments, int IsCooperative,
                          const char *Where) {
  cudaStream_t Stream = streamOf(Given);
  Mirrors::get().update(Stream, Where);
  std::vector<void *> All = AddedArguments::get().complete(Kernel, Arguments);
  if (!All.empty())
    Arguments = All.data();
  const dim3 Grid = toDim3(Shape->Grid), Block = toDim3(Shape->Block);
  LastLaunch = IsCooperative
                   ? cudaLaunchCooperativeKernel(Kernel, Grid, Block, Arguments,
                                                 SharedBytes, Stream)
                   : cudaLaunchKernel(Kernel, Grid, Block, Arguments,
                                      SharedBytes, Stream);
}

void __cudasan_cuf_wait(const char *Where) {
  require(cudaStreamSynchronize(defaultStream()), Where, "a reduction");
}

/// Replaces each `*` of a `!$cuf kernel do`, and returns the number of threads.
int64_t __cudasan_cuf_choose_shape(LaunchShape *Shape, const int64_t *Trips,
                                   int Reduces) {
  // A reduction keeps a value for each thread.
  int64_t Blocks = Reduces ? 512 : INT64_MAX, InBlock = 128, Threads = 1;
  for (const int32_t Given : Shape->Block)
    InBlock /= std::max(Given, 1);
  for (const int Axis : {0, 1, 2}) {
    int32_t &Block = Shape->Block[Axis], &Grid = Shape->Grid[Axis];
    if (Block == LaunchShape::Any) {
      for (Block = 1;
           Block < Trips[Axis] && InBlock > 1 && (Axis < 2 || Block < 64);
           InBlock /= 2)
        Block *= 2;
    }
    if (Grid == LaunchShape::Any) {
      const int64_t Most =
          std::min<int64_t>(Blocks, Axis ? UINT16_MAX : INT32_MAX);
      Grid = static_cast<int32_t>(std::clamp<int64_t>(
          (Trips[Axis] + Block - 1) / std::max(Block, 1), 1, Most));
      Blocks /= Grid;
    }
    Threads *= int64_t{Grid} * Block;
  }
  return Threads;
}

void *__cudasan_cuf_new_partials(size_t Threads, size_t Size,
                                 const char *Where) {
  void *Partials = nullptr;
  require(cudaMalloc(&Partials, Threads * Size), Where, "a reduction");
  return Partials;
}

/// Returns the variable's value followed by each thread's, on the host.
void *__cudasan_cuf_gather(const void *Variable, void *Partials, size_t Threads,
                           size_t Size, const cudaStream_t *Given,
                           const char *Where) {
  cudaStream_t Stream = streamOf(Given);
  char *All = new char[(Threads + 1) * Size];
  for (const cudaError_t Status :
       {LastLaunch,
        cudaMemcpyAsync(All, Variable, Size, cudaMemcpyDefault, Stream),
        cudaMemcpyAsync(All + Size, Partials, Threads * Size, cudaMemcpyDefault,
                        Stream),
        cudaStreamSynchronize(Stream), cudaFree(Partials)})
    require(Status, Where, "a reduction");
  return All;
}

void __cudasan_cuf_deliver(void *Variable, const char *All, size_t Size,
                           const char *Where) {
  for (const cudaError_t Status :
       {cudaMemcpyAsync(Variable, All, Size, cudaMemcpyDefault,
                        defaultStream()),
        cudaStreamSynchronize(defaultStream())})
    require(Status, Where, "a reduction");
  delete[] All;
}

} // extern "C"

} // namespace cudasan::fortran
