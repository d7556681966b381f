// A mistake is reported once, with the text at fault or what to install.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// RUN: not %clangxx_gpu -c %s -fsanitize-cuda-kernel=knx=fill 2>&1 \
// RUN:   | FileCheck %s --check-prefix=FILTER --implicit-check-not=error
// FILTER: clang++: error: invalid kernel filter 'knx=fill': unknown key 'knx'

// RUN: not %clangxx_gpu -c %s -fsanitize-ignorelist=%t.absent 2>&1 | FileCheck %s --check-prefix=ABSENT
// ABSENT: error: cannot read ignore list '{{.*}}.absent'

// RUN: printf 'fun:a\nfill\n' > %t.list
// RUN: not %clangxx_gpu -c %s -fsanitize-ignorelist=%t.list 2>&1 | FileCheck %s --check-prefix=MALFORMED
// MALFORMED: error: invalid ignore list '{{.*}}.list': malformed line 2: 'fill'

// RUN: not %clangxx_gpu -c %s --cuda-path=%t.absent 2>&1 | FileCheck %s --check-prefix=TOOLKIT
// TOOLKIT: error: no CUDA 12.x or 13.x toolkit found
// TOOLKIT: tools/setup

// Taking itself for Clang would make the driver loop for ever.
// RUN: not env CUDASAN_CLANG=%prefix/bin/clang++ %cudasan_clangxx --version 2>&1 | FileCheck %s --check-prefix=CLANG
// CLANG: is not Clang 22
// CLANG: apt-get install clang-22
