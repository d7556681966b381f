// The version of the objects that this build of cudasan makes.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ObjectVersion.h"

#include "cudasan/ABI/Version.h"

const char *cudasan::objectVersion() { return CUDASAN_OBJECT_VERSION; }
