// `programs correct|faulty SEED...` runs those programs and prints their results.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Support.h"

#include <cstring>
#include <map>

static std::map<long, Program::Entry> &programs() {
  static std::map<long, Program::Entry> BySeed;
  return BySeed;
}

Program::Program(long Seed, Entry Run) { programs()[Seed] = Run; }

void check(cudaError_t Error) {
  if (Error == cudaSuccess)
    return;
  fprintf(stderr, "%s\n", cudaGetErrorName(Error));
  // So that a status of 1 can come only from the sanitizer.
  exit(0);
}

void *scratch() {
  alignas(16) static char Bytes[1 << 16];
  return Bytes;
}

static void *allocate(Memory Kind, size_t Bytes) {
  void *Pointer = nullptr;
  switch (Kind) {
  case Memory::Device:
    check(cudaMalloc(&Pointer, Bytes));
    break;
  case Memory::Managed:
    check(cudaMallocManaged(&Pointer, Bytes));
    break;
  case Memory::Pinned:
    check(cudaMallocHost(&Pointer, Bytes));
    break;
  case Memory::StreamOrdered:
    check(cudaMallocAsync(&Pointer, Bytes, cudaStreamLegacy));
    break;
  }
  return Pointer;
}

void *upload(Memory Kind, const void *Contents, size_t Bytes) {
  void *Pointer = allocate(Kind, Bytes);
  check(cudaMemcpy(Pointer, Contents, Bytes, cudaMemcpyDefault));
  return Pointer;
}

void *download(const void *From, size_t Bytes) {
  check(cudaMemcpy(scratch(), From, Bytes, cudaMemcpyDefault));
  return scratch();
}

void release(Memory Kind, void *Pointer) {
  if (Kind == Memory::StreamOrdered)
    check(cudaFreeAsync(Pointer, cudaStreamLegacy));
  else
    check(Kind == Memory::Pinned ? cudaFreeHost(Pointer) : cudaFree(Pointer));
}

void replace(Memory Kind, void *Pointer, size_t Bytes) {
  release(Kind, Pointer);
  allocate(Kind, Bytes);
}

void *symbolAddress(const void *Symbol) {
  void *Address = nullptr;
  check(cudaGetSymbolAddress(&Address, Symbol));
  return Address;
}

unsigned finishKernel(const unsigned *Sums, int Threads) {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
  const void *Copy = download(Sums, Threads * sizeof(unsigned));
  return digest(0, static_cast<const unsigned *>(Copy), Threads);
}

int main(int Argc, char **Argv) {
  if (Argc < 3) {
    fprintf(stderr, "usage: %s correct|faulty SEED...\n", Argv[0]);
    return 2;
  }
  // CUDA cannot tell how much stack an indirect or recursive call needs.
  check(cudaDeviceSetLimit(cudaLimitStackSize, 6144));
  void *Sums = allocate(Memory::Device, MostThreads * sizeof(unsigned));
  const bool Bug = strcmp(Argv[1], "faulty") == 0;
  for (int I = 2; I < Argc; ++I) {
    const auto Found = programs().find(atol(Argv[I]));
    if (Found == programs().end()) {
      fprintf(stderr, "seed %s was not built\n", Argv[I]);
      return 2;
    }
    const unsigned Result = Found->second(static_cast<unsigned *>(Sums), Bug);
    printf("%ld %u\n", Found->first, Result);
  }
}
