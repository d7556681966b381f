// Calls into the library that its argument names.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <dlfcn.h>

int main(int Argc, char **Argv) {
  void (*Launch)(void) = dlsym(dlopen(Argv[Argc - 1], RTLD_NOW), "launch");
  Launch();
  return 0;
}
