// What all tests that call the driver API share.

#ifndef CUDASAN_TEST_DRIVERAPI_H
#define CUDASAN_TEST_DRIVERAPI_H

#include "Cases.h"

#include <cuda.h>

#define EXPECT_DONE(...) EXPECT((__VA_ARGS__) == CUDA_SUCCESS)

inline CUdeviceptr addressOf(const void *Pointer) {
  return reinterpret_cast<CUdeviceptr>(Pointer);
}

#endif
