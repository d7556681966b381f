"""Three tests that launch a kernel through ctypes. The second overflows."""

import ctypes
from pathlib import Path


def double(count: int, limit: int) -> None:
    cuda = ctypes.CDLL("libcuda.so.1")
    context, module, kernel, values = (ctypes.c_void_p() for _ in range(4))
    path = bytes(Path(__file__).with_name("masked.ptx"))
    bound = ctypes.c_int(limit)
    arguments = (ctypes.c_void_p * 2)(*map(ctypes.addressof, (values, bound)))
    statuses = [
        cuda.cuInit(0),
        cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0),
        cuda.cuCtxSetCurrent(context),
        cuda.cuModuleLoad(ctypes.byref(module), path),
        cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"double_some"),
        cuda.cuMemAlloc_v2(ctypes.byref(values), ctypes.c_size_t(4 * count)),
        cuda.cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, None, arguments, None),
    ]
    assert not any(statuses)


def test_before() -> None:
    double(20, 20)


def test_overflow() -> None:
    double(20, 21)


def test_after() -> None:
    double(20, 20)
