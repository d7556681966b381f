// Replaces the vector registers that GCC's PTX has with their elements.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_PTX_LIFT_VECTORREGISTERS_H
#define CUDASAN_PTX_LIFT_VECTORREGISTERS_H

#include "PTX/Parser.h"

namespace cudasan::ptx {

/// `.reg .v2 .u32 %r` becomes the registers `%r.x` and `%r.y`, and the operand
/// `%r` becomes `{%r.x, %r.y}`.
std::vector<Statement> withoutVectorRegisters(std::vector<Statement> Body);

} // namespace cudasan::ptx

#endif
