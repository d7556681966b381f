// Runs the programs that a stand-in compiler needs besides its last.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Steps.h"

#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace cudasan {

Error runStep(const Words &Command, std::optional<StringRef> Errors) {
  std::string Problem;
  const int Status = sys::ExecuteAndWait(
      Command.front(), to_vector_of<StringRef>(Command), std::nullopt,
      {std::nullopt, std::nullopt, Errors}, 0, 0, &Problem);
  if (Status < 0)
    return createStringError("'" + Command.front() + "' failed: " + Problem);
  return Status ? createStringError("") : Error::success();
}

Expected<std::string> outputOf(const std::string &Program,
                               const Words &Arguments) {
  SmallString<128> Path;
  if (const std::error_code Failure =
          sys::fs::createTemporaryFile("cudasan", "txt", Path))
    return createFileError(Path, Failure);
  const FileRemover Remover(Path);
  SmallVector<StringRef> Argv = {Program};
  append_range(Argv, Arguments);
  std::string Problem;
  if (sys::ExecuteAndWait(Program, Argv, std::nullopt, {"", Path.str(), ""}, 0,
                          0, &Problem) < 0)
    return createStringError("cannot run '" + Program + "': " + Problem);
  const auto Output = MemoryBuffer::getFile(Path);
  if (!Output)
    return createFileError(Path, Output.getError());
  return (*Output)->getBuffer().str();
}

Expected<ScratchDirectory> ScratchDirectory::create() {
  SmallString<128> Path;
  if (const std::error_code Failure =
          sys::fs::createUniqueDirectory("cudasan", Path))
    return createFileError(Path, Failure);
  return ScratchDirectory(Path.c_str());
}

} // namespace cudasan
