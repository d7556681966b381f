// Writes the toolkit's name and description of each error, as C++ initialisers.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <cstring>
#include <cuda_runtime_api.h>
#include <fstream>
#include <iomanip>

int main(int Argc, char **Argv) {
  if (Argc != 2)
    return 1;
  std::ofstream Out(Argv[1]);
  constexpr auto Unused = static_cast<cudaError_t>(cudaErrorApiFailureBase + 1);
  for (int Code = 0; Code <= Unused; ++Code)
    if (const auto Error = static_cast<cudaError_t>(Code);
        Error == Unused ||
        std::strcmp(cudaGetErrorName(Error), cudaGetErrorName(Unused)) != 0)
      Out << '{' << Code << ", " << std::quoted(cudaGetErrorName(Error)) << ", "
          << std::quoted(cudaGetErrorString(Error)) << "},\n";
  return Out.flush() ? 0 : 1;
}
