// Every SARIF result has a file and a line, even for code without line tables.
//
// DEFINE: %{places} = %python -c 'import json, sys; \
// DEFINE:   results = json.load(sys.stdin)["runs"][0]["results"]; \
// DEFINE:   [print(r["ruleId"], p["artifactLocation"]["uri"], p["region"]["startLine"]) \
// DEFINE:    for r in results for p in [r["locations"][0]["physicalLocation"]]]'
//
// RUN: %clangxx_sanitized %s -o %t
// RUN: env CUDASAN_OPTIONS=json_path=stdout %run --exit=1 %t > %t.json 2> %t.log
// RUN: %run --exit=1 %report --format=sarif %t.json | %{places} | FileCheck %s
// RUN: %run --exit=1 %report --format=sarif %t.log | %{places} | FileCheck %s
//
// With no source line at all, the place is that of the report in its log.
// RUN: %run --exit=1 %report --format=sarif --source-root=%S %S/Inputs/no-places.log \
// RUN:   | %{places} | FileCheck %s --check-prefix=SAVED --match-full-lines
// SAVED: double-free Inputs/no-places.log 11
// SAVED-NEXT: out-of-bounds app.cu 9
// SAVED-NEXT: use-after-free app.cu 20

__attribute__((nodebug)) __global__ void store(int *Out, int I) { Out[I] = 1; }

int main() {
  int *Out = nullptr;
  cudaMalloc(&Out, sizeof(int));
  // CHECK: out-of-bounds {{.*}}sarif-places.cu [[@LINE+1]]
  store<<<1, 1>>>(Out, 1);
  cudaDeviceSynchronize();
}
