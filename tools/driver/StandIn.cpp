// ptxas and fatbinary for the CPU device: copies the input to the output.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Clang runs both between the device compile and the host compile, but what
// passes here is the plugin's bitcode, which the host compile wants unchanged:
//
//   ptxas ... --output-file OUT IN ...
//   fatbinary ... --create OUT [-g] --image3=kind=elf,sm=80,file=IN ...

#include <fstream>
#include <iostream>
#include <string>

int main(int Argc, char **Argv) {
  const std::string File = ",file=";
  std::string Input;
  std::string Output;
  for (int I = 1; I < Argc && Input.empty(); ++I) {
    const std::string Before = Argv[I - 1];
    const std::string Word = Argv[I];
    if (Before == "--output-file" || Before == "--create")
      Output = Word;
    else if (Word.rfind("--image", 0) == 0)
      Input = Word.substr(Word.find(File) + File.size());
    else if (!Output.empty() && Word != "-g")
      Input = Word;
  }

  const std::ifstream In(Input, std::ios::binary);
  if (In && std::ofstream(Output, std::ios::binary) << In.rdbuf() << std::flush)
    return 0;
  std::cerr << Argv[0] << ": error: cannot copy '" << Input << "' to '"
            << Output << "'\n";
  return 1;
}
