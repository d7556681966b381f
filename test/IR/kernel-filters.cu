// An excluded kernel holds no sanitizer code, even in a callee that it shares.
//
// BUILDS: -O0, -O2
// DEFINE: %{compile} = %device_sanitized %build_flags -emit-llvm %s
// DEFINE: %{code_of} = llvm-extract --recursive -S --func
// RUN: %{compile} -fsanitize-cuda-kernel-exclude=skipped -o %t.exclude.ll
// RUN: %{compile} -fsanitize-cuda-kernel=kne=checked -o %t.include.ll
// RUN: diff %t.exclude.ll %t.include.ll
// RUN: %{code_of} skipped %t.exclude.ll | llc | FileCheck %s --check-prefix=SKIPPED --implicit-check-not=cudasan --implicit-check-not=maxnreg --implicit-check-not='trap;'
// RUN: %{code_of} checked %t.exclude.ll | llc | FileCheck %s --check-prefix=CHECKED --implicit-check-not=unchecked
// RUN: %python %S/Inputs/describe.py < %t.exclude.ll | FileCheck %s --check-prefix=INFO --implicit-check-not=': ['

// INFO: {{^}}checked: [

extern "C" {
__noinline__ __device__ void store(int *Out, int I) { Out[I] = 1; }

// SKIPPED: call{{.*}} store$unchecked
__global__ void skipped(int *Out, int I) { store(Out, Out[I]); }

// CHECKED-DAG: call{{.*}} store{{.*}}checked
// CHECKED-DAG: __cudasan_{{report|judge}}_group
__global__ void checked(int *Out, int I) { store(Out, I); }
}
