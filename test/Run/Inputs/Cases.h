// What the run tests share: expectations, small arrays, and choosing a case.

#ifndef CUDASAN_TEST_CASES_H
#define CUDASAN_TEST_CASES_H

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

/// Exits with 2, which no test expects, unless the condition holds.
#define EXPECT(...) expect(__VA_ARGS__, #__VA_ARGS__, __FILE__, __LINE__)
#define EXPECT_OK(...) expectOk(__VA_ARGS__, __FILE__, __LINE__)

inline void expect(bool Holds, const char *What, const char *File, int Line) {
  if (Holds)
    return;
  fprintf(stderr, "%s:%d: failed: %s\n", File, Line, What);
  exit(2);
}

inline void expectOk(cudaError_t Error, const char *File, int Line) {
  expect(Error == cudaSuccess, cudaGetErrorName(Error), File, Line);
}

/// Ends the program if a kernel was stopped. The status is 0, so that the 1 a
/// test expects can come only from the sanitizer.
inline void waitForKernels() {
  cudaError_t Error = cudaDeviceSynchronize();
  if (Error == cudaErrorIllegalAddress || Error == cudaErrorMisalignedAddress) {
    fputs("a kernel was stopped\n", stderr);
    exit(0);
  }
  EXPECT_OK(Error);
  EXPECT_OK(cudaGetLastError());
}

template <typename T> T *unwritten(size_t Count) {
  T *Device;
  EXPECT_OK(cudaMalloc(&Device, Count * sizeof(T)));
  return Device;
}

template <typename T> T *upload(const T *Host, size_t Count) {
  T *Device = unwritten<T>(Count);
  EXPECT_OK(cudaMemcpy(Device, Host, Count * sizeof(T), cudaMemcpyDefault));
  return Device;
}

/// A device array that holds 0, 1, 2 and so on.
template <typename T = int> T *sequence(size_t Count) {
  T *Host = new T[Count];
  for (size_t I = 0; I < Count; ++I)
    Host[I] = static_cast<T>(I);
  T *Device = upload(Host, Count);
  delete[] Host;
  return Device;
}

/// Waits for the kernels, then reads one value from the device.
template <typename T> T result(const T *Device) {
  waitForKernels();
  T Value;
  EXPECT_OK(cudaMemcpy(&Value, Device, sizeof(T), cudaMemcpyDefault));
  return Value;
}

struct Case {
  const char *Name;
  void (*Run)(bool Bug);
};

/// With a case's name as the argument, runs its faulty form. With no argument,
/// runs the correct form of every case.
inline int runCases(int Argc, char **Argv, std::initializer_list<Case> Cases) {
  bool Bug = Argc > 1, Found = false;
  for (const Case &Each : Cases) {
    if (Bug && strcmp(Each.Name, Argv[1]) != 0)
      continue;
    Each.Run(Bug);
    Found = true;
  }
  EXPECT(Found);
  waitForKernels();
  return 0;
}

#endif
