#ifndef CUDASAN_TEST_KERNELS_H
#define CUDASAN_TEST_KERNELS_H

#include "../../Inputs/Cases.h"

/// Stores 7 in Out[First] and the elements after it, one for each thread.
static __global__ void fill(int *Out, long First = 0) {
  Out[First + threadIdx.x] = 7;
}

#endif
