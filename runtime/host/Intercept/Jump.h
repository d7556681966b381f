// Gives a function that a variable points to a C name.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_INTERCEPT_JUMP_H
#define CUDASAN_RUNTIME_HOST_INTERCEPT_JUMP_H

/// Defines the function \p Name, which jumps to the address in the variable
/// \p Slot. C++ has no way to give a template's instance a C name.
#define CUDASAN_JUMP(Binding, Name, Slot)                                      \
  asm(".pushsection .text\n" Binding " " Name "\n"                             \
      ".type " Name ", @function\n"                                            \
      ".p2align 4\n" Name ":\n"                                                \
      "jmp *" Slot "(%rip)\n"                                                  \
      ".size " Name ", . - " Name "\n"                                         \
      ".popsection");

#endif
