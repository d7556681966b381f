// What a sanitized command needs for linking a program.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_DRIVER_LINKARGS_H
#define CUDASAN_DRIVER_LINKARGS_H

#include "cudasan/Driver/CommandLine.h"
#include "cudasan/Driver/Installation.h"
#include "cudasan/Driver/Toolkit.h"

namespace cudasan {

/// The command without the libraries that the CPU device's runtime replaces.
Words withoutGPULibraries(const CommandLine &Command);

/// The runtime. It goes before the user's inputs, so that a cudart among them
/// serves it too, even as an archive or under --as-needed.
Words leadingLinkArgs(DeviceKind Device, const Installation &Self);

/// The libraries that the runtime needs, and the device link.
Words trailingLinkArgs(const CommandLine &Command, DeviceKind Device,
                       const Toolkit &Cuda);

} // namespace cudasan

#endif
