// The version of the objects that this build of cudasan makes.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_VERSION_OBJECTVERSION_H
#define CUDASAN_VERSION_OBJECTVERSION_H

namespace cudasan {

/// CUDASAN_OBJECT_VERSION: 16 hexadecimal digits. It is behind a function so
/// that a new version recompiles one small file, and none that includes LLVM.
const char *objectVersion();

} // namespace cudasan

#endif
