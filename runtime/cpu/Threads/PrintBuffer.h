// Device printf, whose output waits for the host as it does on a GPU.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_CPU_THREADS_PRINTBUFFER_H
#define CUDASAN_RUNTIME_CPU_THREADS_PRINTBUFFER_H

#include <mutex>
#include <string>

namespace cudasan::cpu {

class PrintBuffer {
public:
  /// \p Arguments are packed, each at its own alignment. Returns their number,
  /// as CUDA's printf does.
  int print(const char *Format, const char *Arguments);
  void flush();

private:
  std::mutex Mutex;
  std::string Pending;
};

} // namespace cudasan::cpu

#endif
