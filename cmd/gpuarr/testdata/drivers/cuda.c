// A CUDA driver with one GPU, which keeps its memory on the host and runs no kernel. The environment describes it.
#include <stdlib.h>
#include <string.h>

enum { OUT_OF_MEMORY = 2, INTEGRATED = 18, BUS_WIDTH = 37, MAJOR = 75, MINOR = 76 };

static long setting(const char *name, long otherwise) { return getenv(name) ? atol(getenv(name)) : otherwise; }

static long taken;
static int failure;

static long free_bytes(void) { return setting("FAKE_FREE", 8L << 30); }

int cuDeviceGetCount(int *count) { return *count = 1, 0; }
int cuDriverGetVersion(int *version) { return *version = setting("FAKE_DRIVER", 13000), 0; }
int cuDeviceTotalMem_v2(long *bytes) { return *bytes = 8L << 30, 0; }
int cuMemGetInfo_v2(long *free, long *total) { return *free = free_bytes() - taken, cuDeviceTotalMem_v2(total); }

int cuDeviceGetAttribute(int *value, int which) {
    int arch = setting("FAKE_ARCH", 80);
    *value = which == MAJOR ? arch / 10 : which == MINOR ? arch % 10 : which == INTEGRATED ? setting("FAKE_INTEGRATED", 0) : 48 << 10;
    if (which == BUS_WIDTH) *value = setting("FAKE_BUS_WIDTH", 256 << 10); // in bits: 3.2 TB/s
    return 0;
}

// Only the most threads in a block, which is attribute 0, is above zero.
int cuFuncGetAttribute(int *value, int which) { return *value = which ? 0 : 1024, 0; }

int cuMemHostAlloc(void **p, long size) { return *p = calloc(size, 1), 0; }

// Nothing is given back.
int cuMemAlloc_v2(void **p, long size) {
    return __atomic_add_fetch(&taken, size, __ATOMIC_SEQ_CST) > free_bytes() ? OUT_OF_MEMORY : cuMemHostAlloc(p, size);
}

int cuMemcpyHtoDAsync_v2(void *to, void *from, long size) { return memcpy(to, from, size), 0; }
int cuMemcpyDtoHAsync_v2(void *to, void *from, long size) { return memcpy(to, from, size), 0; }
int cuMemcpyDtoDAsync_v2(void *to, void *from, long size) { return memcpy(to, from, size), 0; }

int cuLaunchKernel(void) { return failure = setting("FAKE_LAUNCH_ERROR", 0), 0; }
int cuStreamSynchronize(void) { return failure; }
