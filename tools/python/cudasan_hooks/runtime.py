"""The functions of the preloaded runtime: see its Preload/Frameworks.cpp."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

from ctypes import CDLL, CFUNCTYPE, c_uint, c_uint64, c_void_p

PROCESS = CDLL(None)

follow_pytorch = CFUNCTYPE(None, c_void_p, c_void_p)(
    ("cudasan_follow_pytorch", PROCESS)
)
array_allocated = CFUNCTYPE(None, c_uint64, c_uint64, c_void_p)(
    ("cudasan_array_allocated", PROCESS)
)
array_released = CFUNCTYPE(None, c_uint64, c_uint64)(
    ("cudasan_array_released", PROCESS)
)
count_reports = CFUNCTYPE(c_uint)(("cudasan_count_reports", PROCESS))
