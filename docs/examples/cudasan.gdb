# Stops gdb in a kernel's failing thread, on the CPU device:
#   gdb -x cudasan.gdb -ex run ./app
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

# The kernels may be in a library that is loaded later.
set breakpoint pending on
# An error that stops the kernel.
break '__cudasan_report_in_memory.cpu'
# One after which it goes on: a race, say, or any error under recovery.
break '__cudasan_recover_in_memory.cpu'
