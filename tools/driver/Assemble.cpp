// Runs ptxas, with the option that the pass has asked for in the PTX.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Clang fixes ptxas's command line before it compiles anything, but only the
// pass can tell whether the option suits a file:
//
//   cudasan-ptxas ... --output-file OUT IN ... --cudasan-ptxas=REAL

#include "cudasan/ABI/Assembler.h"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>
#include <string>
#include <unistd.h>
#include <vector>

using namespace cudasan;

/// The request stands before the first function's body.
static bool asksForOneCopy(const char *Path) {
  std::ifstream PTX(Path);
  for (std::string Line; std::getline(PTX, Line) && Line != "{";)
    if (Line == abi::OneCopyRequest)
      return true;
  return false;
}

int main(int Argc, char **Argv) {
  const size_t OptionLength = std::strlen(abi::RealAssemblerOption);
  std::string OneCopy = "--cloning=no";
  std::vector<char *> Command = {nullptr};
  for (int I = 1; I < Argc; ++I) {
    if (!std::strncmp(Argv[I], abi::RealAssemblerOption, OptionLength))
      Command[0] = Argv[I] + OptionLength;
    else
      Command.push_back(Argv[I]);
    if (I > 2 && !std::strcmp(Argv[I - 2], "--output-file") &&
        asksForOneCopy(Argv[I]))
      Command.push_back(OneCopy.data());
  }
  if (!Command[0]) {
    std::cerr << Argv[0] << ": error: " << abi::RealAssemblerOption
              << "PATH is missing\n";
    return 1;
  }
  Command.push_back(nullptr);
  execvp(Command[0], Command.data());
  std::cerr << Argv[0] << ": error: cannot run '" << Command[0]
            << "': " << std::strerror(errno) << '\n';
  return 1;
}
