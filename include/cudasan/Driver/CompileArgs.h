// What a sanitized command needs for compiling.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_DRIVER_COMPILEARGS_H
#define CUDASAN_DRIVER_COMPILEARGS_H

#include "cudasan/Driver/CommandLine.h"
#include "cudasan/Driver/Installation.h"
#include "cudasan/Driver/SanitizerArgs.h"
#include "cudasan/Driver/Toolkit.h"

namespace cudasan {

void addSystemHeaders(Words &Args, const std::string &Directory);

/// For sources in any language: the macro, the header and host line tables.
Words commonCompileArgs(const CommandLine &Command,
                        const SanitizerArgs &Sanitize,
                        const Installation &Self);

/// For CUDA sources, to go before the user's options.
Words leadingCompileArgs(DeviceKind Device, const Installation &Self);

/// For CUDA sources, to go after the user's options.
Words cudaCompileArgs(const CommandLine &Command, const SanitizerArgs &Sanitize,
                      const Installation &Self, const Toolkit &Cuda);

} // namespace cudasan

#endif
