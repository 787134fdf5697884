"""Holds all but some of the first GPU's free memory until it is killed, as another user's job would.

Once it has the memory, it prints how many MiB it holds.
"""

import argparse
import ctypes
import signal

MIB = 1 << 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("leave_mib", type=int)
    leave = parser.parse_args().leave_mib * MIB
    driver = ctypes.CDLL("libcuda.so.1")

    def call(name: str, *arguments: object) -> None:
        if code := getattr(driver, name)(*arguments):
            raise SystemExit(f"{name} failed with {code}")

    card, context = ctypes.c_int(), ctypes.c_void_p()
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    call("cuInit", 0)
    call("cuDeviceGet", ctypes.byref(card), 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), card)
    call("cuCtxSetCurrent", context)
    call("cuMemGetInfo_v2", ctypes.byref(free), ctypes.byref(total))
    held = max(free.value - leave, MIB)
    call("cuMemAlloc_v2", ctypes.byref(ctypes.c_uint64()), ctypes.c_size_t(held))
    print(held // MIB, flush=True)
    signal.pause()


if __name__ == "__main__":
    main()
