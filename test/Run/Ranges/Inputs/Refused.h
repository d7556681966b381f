// What the tests of copies and sets share.

#ifndef CUDASAN_TEST_REFUSED_H
#define CUDASAN_TEST_REFUSED_H

#include "../../Inputs/Cases.h"

/// The call and the last error say cudaErrorInvalidValue, or else success.
#define REFUSED_IF(Bad, ...)                                                   \
  EXPECT((__VA_ARGS__) == ((Bad) ? cudaErrorInvalidValue : cudaSuccess) &&     \
         cudaGetLastError() == ((Bad) ? cudaErrorInvalidValue : cudaSuccess))

#endif
