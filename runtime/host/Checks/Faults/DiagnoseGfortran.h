// Turns a failed test of gfortran's -fcheck=bounds into a report.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_FAULTS_DIAGNOSEGFORTRAN_H
#define CUDASAN_RUNTIME_HOST_CHECKS_FAULTS_DIAGNOSEGFORTRAN_H

#include "FaultText.h"

namespace cudasan {

/// \p Kernel stands for the function, which gfortran does not record.
void diagnoseGfortran(const abi::FaultRecord &Fault, const FaultText &Text,
                      const std::string &Kernel, Report &R);

} // namespace cudasan

#endif
