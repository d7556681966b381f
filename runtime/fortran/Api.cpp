// The functions of the module cudafor that differ from CUDA's in C.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// They count elements and not bytes, and take integers of any kind.

#include "Runtime.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace cudasan::fortran {
namespace {

#define CONSTANT(Name, Value) static_assert((Name) == (Value));
#include "Constants.inc"

/// An argument of any type and rank. Null if it is absent.
using Any = const CFI_cdesc_t *;

int64_t integer(Any Given) {
  switch (Given->type) {
  case CFI_type_int32_t:
    return *static_cast<const int32_t *>(Given->base_addr);
  case CFI_type_int64_t:
    return *static_cast<const int64_t *>(Given->base_addr);
  default:
    fail("", "a call of cudafor",
         "a count or a stream has to be an integer of kind 4 or 8");
  }
}

size_t bytes(Any Count, Any Array) { return integer(Count) * Array->elem_len; }

cudaStream_t stream(Any Given) {
  return Given ? reinterpret_cast<cudaStream_t>(integer(Given))
               : defaultStream();
}

/// The direction may be left out before the stream, which its kind then tells.
cudaStream_t stream(Any Direction, Any Given) {
  return stream(!Given && Direction && Direction->type == CFI_type_int64_t
                    ? Direction
                    : Given);
}

// The names are CUDA's.
// NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses)
struct Properties {
  char name[256];
  int32_t maxThreadsDim[3], maxGridSize[3];
#define MEMBER(Kind, Name)                                                     \
  std::conditional_t<(Kind) == 8, uint64_t, int32_t> Name;
#define ATTRIBUTE(Name, Attribute) int32_t Name;
#include "Properties.inc"
#undef MEMBER
#undef ATTRIBUTE
};
// NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses)

} // namespace

extern "C" {

int __cudasan_cuf_properties(Properties *To, int Device) {
  cudaDeviceProp From = {};
  if (const cudaError_t Status = cudaGetDeviceProperties(&From, Device))
    return Status;
  std::fill(std::copy_n(From.name, strlen(From.name), To->name),
            std::end(To->name), ' ');
  std::copy_n(From.maxThreadsDim, 3, To->maxThreadsDim);
  std::copy_n(From.maxGridSize, 3, To->maxGridSize);
#define MEMBER(Kind, Name) To->Name = From.Name;
#define ATTRIBUTE(Name, Attribute)                                             \
  if (const cudaError_t Status =                                               \
          cudaDeviceGetAttribute(&To->Name, Attribute, Device))                \
    return Status;
#include "Properties.inc"
  return cudaSuccess;
}

/// Fortran's type has the first members of C's.
int __cudasan_cuf_attributes(void *To, const void *Kernel) {
  cudaFuncAttributes From = {};
  const cudaError_t Status = cudaFuncGetAttributes(&From, Kernel);
  memcpy(To, &From,
         offsetof(cudaFuncAttributes, preferredShmemCarveout) + sizeof(int));
  return Status;
}

int __cudasan_cuf_occupancy(int *Blocks, const void *Kernel, int Threads,
                            Any Bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(Blocks, Kernel, Threads,
                                                       integer(Bytes));
}

void __cudasan_cuf_error_text(int Error, char *Text, int Size) {
  const char *From = cudaGetErrorString(static_cast<cudaError_t>(Error));
  std::fill(std::copy_n(From, strnlen(From, Size), Text), Text + Size, ' ');
}

int __cudasan_cuf_memcpy(Any To, Any From, Any Count, Any) {
  return cudaMemcpy(To->base_addr, From->base_addr, bytes(Count, To),
                    cudaMemcpyDefault);
}

int __cudasan_cuf_memcpy_async(Any To, Any From, Any Count, Any Direction,
                               Any Stream) {
  return cudaMemcpyAsync(To->base_addr, From->base_addr, bytes(Count, To),
                         cudaMemcpyDefault, stream(Direction, Stream));
}

int __cudasan_cuf_memcpy_2d(Any To, Any ToPitch, Any From, Any FromPitch,
                            Any Width, Any Height, Any) {
  return cudaMemcpy2D(To->base_addr, bytes(ToPitch, To), From->base_addr,
                      bytes(FromPitch, To), bytes(Width, To), integer(Height),
                      cudaMemcpyDefault);
}

int __cudasan_cuf_memcpy_2d_async(Any To, Any ToPitch, Any From, Any FromPitch,
                                  Any Width, Any Height, Any Direction,
                                  Any Stream) {
  return cudaMemcpy2DAsync(To->base_addr, bytes(ToPitch, To), From->base_addr,
                           bytes(FromPitch, To), bytes(Width, To),
                           integer(Height), cudaMemcpyDefault,
                           stream(Direction, Stream));
}

int __cudasan_cuf_memcpy_peer(Any To, int ToDevice, Any From, int FromDevice,
                              Any Count) {
  return cudaMemcpyPeer(To->base_addr, ToDevice, From->base_addr, FromDevice,
                        bytes(Count, To));
}

/// Unlike C's, it stores a whole element.
int __cudasan_cuf_memset(Any To, Any Value, Any Count) {
  LocalDescriptor Elements(*To);
  Elements->rank = 1;
  Elements->dim[0] = {1, integer(Count),
                      static_cast<CFI_index_t>(To->elem_len)};
  Elements->extra = 0;
  transfer(*Elements, *Value, "");
  return cudaSuccess;
}

int __cudasan_cuf_prefetch(Any Array, Any Count, int Device, Any Stream) {
#if CUDART_VERSION >= 13000
  const cudaMemLocation Target = {Device < 0 ? cudaMemLocationTypeHost
                                             : cudaMemLocationTypeDevice,
                                  std::max(Device, 0)};
  return cudaMemPrefetchAsync(Array->base_addr, bytes(Count, Array), Target, 0,
                              stream(Stream));
#else
  return cudaMemPrefetchAsync(Array->base_addr, bytes(Count, Array), Device,
                              stream(Stream));
#endif
}

int __cudasan_cuf_record(cudaEvent_t Event, Any Stream) {
  return cudaEventRecord(Event, stream(Stream));
}
int __cudasan_cuf_wait_event(Any Stream, cudaEvent_t Event, int Flags) {
  return cudaStreamWaitEvent(stream(Stream), Event, Flags);
}
int __cudasan_cuf_synchronize(Any Stream) {
  return cudaStreamSynchronize(stream(Stream));
}
int __cudasan_cuf_query(Any Stream) { return cudaStreamQuery(stream(Stream)); }
int __cudasan_cuf_set_limit(cudaLimit Limit, Any Value) {
  return cudaDeviceSetLimit(Limit, integer(Value));
}

int __cudasan_cuf_set_default_stream(cudaStream_t Stream) {
  defaultStream() = Stream;
  return cudaSuccess;
}
cudaStream_t __cudasan_cuf_default_stream() { return defaultStream(); }

} // extern "C"

} // namespace cudasan::fortran
