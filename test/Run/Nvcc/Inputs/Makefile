# As written for nvcc.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
NVCC ?= nvcc
FLAGS = -O3 -lineinfo --use_fast_math -Xcompiler -Wall,-fPIC -DSEPARATE -std=c++17

app: main.o link.o libkernels.a
	$(NVCC) -lkernels -L. main.o link.o -o $@

link.o: kernel.o store.o
	$(NVCC) -dlink $^ -o $@

libkernels.a: kernel.o store.o
	$(NVCC) -lib $^ -o $@

%.o: %.cu
	$(NVCC) $(FLAGS) -dc $< -o $@

%.o: %.cpp
	$(NVCC) $(FLAGS) -c $< -o $@
