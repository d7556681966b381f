// What the tests of the driver API share.

#ifndef CUDASAN_TEST_DRIVER_H
#define CUDASAN_TEST_DRIVER_H

#include "../../Inputs/DriverApi.h"
#include "Api.h"

/// The call returns the error, and leaves the runtime API's last error alone.
#define GIVES(Error, ...) noteResult(Error, (__VA_ARGS__), __LINE__)

inline void noteResult(CUresult Wanted, CUresult Returned, int Line) {
  const cudaError_t Last = cudaGetLastError();
  if (Returned != Wanted || Last != cudaSuccess)
    fprintf(stderr, "line %d: wanted %d, returned %d, last error %s\n", Line,
            Wanted, Returned, cudaGetErrorName(Last));
}

inline int *intsAt(CUdeviceptr Address) {
  return reinterpret_cast<int *>(Address);
}

template <class Kernel> CUfunction functionOf(Kernel *Stub) {
  CUfunction Function;
  EXPECT_OK(cudaGetFuncBySymbol(&Function, reinterpret_cast<void *>(Stub)));
  return Function;
}

#endif
