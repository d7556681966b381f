// What each of Clang's jobs is given in a sanitized build.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// RUN: echo 'fun:helper' > %t.list
// RUN: %clangxx_gpu -### -fgpu-rdc %s -Xcuda-ptxas -maxrregcount=40 \
// RUN:   -fsanitize-cuda-kernel='tile<int, 4>' -fsanitize-cuda-kernel-exclude=kns=slow \
// RUN:   -fsanitize-ignorelist=%t.list 2> %t.jobs
// RUN: grep -e '"-cc1" "-triple" "nvptx64' %t.jobs | FileCheck %s --check-prefix=BOTH
// RUN: grep -e '"-cc1"' %t.jobs | tail -n 1 | FileCheck %s --check-prefixes=BOTH,HOST
// BOTH-DAG: "-fpass-plugin={{[^"]*}}/lib/cudasan/CudaSanitizer.so"
// BOTH-DAG: "-mllvm" "-cudasan-kernel=tile<int, 4>"
// BOTH-DAG: "-mllvm" "-cudasan-kernel-exclude=kns=slow"
// BOTH-DAG: "-mllvm" "-cudasan-ignorelist={{[^"]*}}.list"
// BOTH-DAG: "-mllvm" "-cudasan-rdc"
// BOTH-DAG: "-mllvm" "-cudasan-ptxas={{[^"]*}}/bin/ptxas"
// BOTH-DAG: "-mllvm" "-cudasan-ptxas-arg=-maxrregcount=40"
// BOTH-DAG: "-D" "__CUDASAN__=1"
// HOST-DAG: "-debug-info-kind=line-tables-only"

// ptxas gets the flags of a plain build.
// RUN: grep -e '^ "[^"]*/ptxas"' %t.jobs | FileCheck %s --check-prefix=PTXAS
// PTXAS: ptxas" "-m64" "-O0" "--gpu-name"

// The linker gets the runtime, and none of the plugin's options.
// RUN: tail -n 1 %t.jobs | FileCheck %s --check-prefix=LINK --implicit-check-not=-cudasan-ptxas
// LINK: clang-linker-wrapper{{.*}}/runtime.o" "@{{.*}}/wrap.rsp" "{{.*}}/interpose.o" "@{{.*}}/interpose.rsp" {{.*}} "-lcudart_static"

// The user's own debug information is left alone.
// RUN: %clangxx_gpu -### -c -g %s 2>&1 | FileCheck %s --check-prefix=FULL --implicit-check-not=kind=line-
// FULL-COUNT-2: "-debug-info-kind=constructor"
