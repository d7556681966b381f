// What the host runtime learns of a kernel, and how it recognises a launch.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_CORE_KERNELINFO_H
#define CUDASAN_INSTRUMENTATION_CORE_KERNELINFO_H

#include "ModuleState.h"
#include "llvm/IR/IRBuilder.h"

namespace cudasan {

template <class Record> std::string bytesOf(const Record &Value) {
  return {reinterpret_cast<const char *>(&Value), sizeof Value};
}
template <class List> std::string bytesOfEach(const List &Records) {
  return {reinterpret_cast<const char *>(Records.data()),
          Records.size() * sizeof Records[0]};
}

/// Defines each checked kernel's description; see cudasan/ABI/Kernel.h.
void emitKernelInfo(llvm::Module &M, const ModuleState &State);

/// Defines a variable whose presence alone tells the host runtime something.
void defineForHost(llvm::Module &M, const llvm::Twine &Name);

/// Defines a 32-bit length and \p Bytes, under \p Prefix and the name of \p F.
void emitTextForHost(llvm::Function &F, llvm::StringRef Prefix,
                     llvm::StringRef Bytes);

/// The hash of the kernel's name over the hash of its arguments.
llvm::Value *emitLaunchKey(llvm::IRBuilderBase &Builder,
                           llvm::Function &Kernel);

} // namespace cudasan

#endif
