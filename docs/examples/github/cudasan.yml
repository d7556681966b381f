# Checks a CMake project's kernels on a runner that has no GPU. Save this as
# .github/workflows/cudasan.yml, with cudasan as the submodule third_party/cudasan.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
name: cudasan
on: [push, pull_request]

jobs:
  sanitize:
    runs-on: ubuntu-latest
    container: debian:12
    permissions:
      actions: read
      contents: read
      security-events: write
    steps:
      - name: Install git, which submodules need
        run: apt-get update && apt-get install -y git ca-certificates
      - uses: actions/checkout@v5
        with:
          submodules: true
      - name: Install Clang and a CUDA toolkit, and build cudasan
        run: third_party/cudasan/tools/setup

      - name: Configure
        run: cmake -B sanitized --toolchain "$PWD/third_party/cudasan/build/share/cudasan/toolchain.cmake" -DCUDASAN_DEVICE=cpu -DCUDASAN_RECOVER=ON
      - name: Build
        run: cmake --build sanitized -j "$(nproc)"
      - name: Test
        id: test
        run: CUDASAN_OPTIONS="json_path=$PWD/logs/" ctest --test-dir sanitized --output-on-failure --no-tests=error
      - name: Merge the reports
        if: ${{ !cancelled() && steps.test.outcome != 'skipped' }}
        run: third_party/cudasan/build/bin/cudasan report --format=sarif -o cudasan.sarif logs
      - name: Show them in code scanning
        if: ${{ !cancelled() && hashFiles('cudasan.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: cudasan.sarif
          category: cudasan
