// The driver API's calls by which a stream writes a word, or waits for one.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DriverEntry.h"

using namespace cudasan::cpu;

namespace {

template <class Word>
CUstream_st &streamFor(Call &Api, CUstream Handle, const Word *Address) {
  const Region &Place = at(Api.Context.Known.containing(Address));
  require(Place.IsAccessible && Place.reaches(Address, sizeof(Word)) &&
          reinterpret_cast<uintptr_t>(Address) % sizeof(Word) == 0);
  CUstream_st &Stream = Api.usableStream(Handle);
  if (Stream.capture())
    refuse("stream memory operations in graphs");
  return Stream;
}

template <class Word>
void writeValue(Call &Api, CUstream Stream, Word *Address, Word Value,
                unsigned Flags) {
  require(Flags <= CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER &&
          !at(Api.Context.Known.containing(Address)).IsReadOnly);
  Api.submitTask(streamFor(Api, Stream, Address),
                 [=, &Cores = Api.Context.Cores] {
                   if (!Cores.stickyError())
                     __atomic_store_n(Address, Value, __ATOMIC_RELEASE);
                 });
}

template <class Word> bool isMet(unsigned Condition, Word Found, Word Wanted) {
  switch (Condition) {
  case CU_STREAM_WAIT_VALUE_GEQ:
    // The comparison is cyclic, so that a counter may wrap round.
    return static_cast<std::make_signed_t<Word>>(Found - Wanted) >= 0;
  case CU_STREAM_WAIT_VALUE_EQ:
    return Found == Wanted;
  case CU_STREAM_WAIT_VALUE_AND:
    return Found & Wanted;
  default:
    return static_cast<Word>(~(Found | Wanted));
  }
}

template <class Word>
void waitValue(Call &Api, CUstream Stream, Word *Address, Word Wanted,
               unsigned Flags) {
  require(!(Flags & CU_STREAM_WAIT_VALUE_FLUSH), cudaErrorNotSupported);
  require(Flags <= CU_STREAM_WAIT_VALUE_NOR);
  Api.submitTask(streamFor(Api, Stream, Address), [=,
                                                   &Cores = Api.Context.Cores] {
    while (!Cores.stickyError() &&
           !isMet(Flags, __atomic_load_n(Address, __ATOMIC_ACQUIRE), Wanted))
      std::this_thread::sleep_for(std::chrono::microseconds(20));
  });
}

} // namespace

CUDASAN_CU_BOTH(cuStreamWriteValue32, _v2, _ptsz, 11070,
                writeValue<cuuint32_t>);
CUDASAN_CU_BOTH(cuStreamWriteValue64, _v2, _ptsz, 11070,
                writeValue<cuuint64_t>);
CUDASAN_CU_BOTH(cuStreamWaitValue32, _v2, _ptsz, 11070, waitValue<cuuint32_t>);
CUDASAN_CU_BOTH(cuStreamWaitValue64, _v2, _ptsz, 11070, waitValue<cuuint64_t>);
