// Lists the steps of each instruction of a function.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_INIT_LISTSTEPS_H
#define CUDASAN_INSTRUMENTATION_INIT_LISTSTEPS_H

#include "Granules.h"
#include "Trail.h"

namespace cudasan {

void listSteps(Trail &Path, const Granules &Sizes);

} // namespace cudasan

#endif
