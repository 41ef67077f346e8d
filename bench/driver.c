// Checks that several builds of one kernel agree, then times them in turns.
//
//   driver ROUNDS KERNEL LIBRARY...
//
// Prints each build's best time, in nanoseconds for a block. All builds work on the same buffers, which fit the cache.
#include <dlfcn.h>
#include <err.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BLOCKS = 96, SIZE = BLOCKS * 256, MOST_BUILDS = 16 };
static const double TURN_NS = 1e6;

typedef void Kernel(const void *a, const void *b, void *out, uint64_t blocks);

// The gaps keep the buffers from sharing cache sets, and loads from seeming to depend on stores.
static struct {
    _Alignas(64) uint8_t a[SIZE], first_gap[1344], b[SIZE], second_gap[1344], out[SIZE];
} data;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

static double time_of_call(Kernel *kernel, long calls) {
    const double start = now();
    for (long call = 0; call < calls; call++) kernel(data.a, data.b, data.out, BLOCKS);
    return (now() - start) / calls;
}

static int agree(Kernel *one, Kernel *other, uint64_t blocks) {
    static uint8_t expected[SIZE];
    one(data.a, data.b, memset(data.out, 0x5A, SIZE), blocks);
    memcpy(expected, data.out, SIZE);
    other(data.a, data.b, memset(data.out, 0x5A, SIZE), blocks);
    return memcmp(expected, data.out, SIZE) == 0;
}

int main(int count, char **arguments) {
    const int builds = count - 3;
    if (builds < 1 || builds > MOST_BUILDS) errx(2, "usage: driver ROUNDS KERNEL LIBRARY...");
    const char *name = arguments[2];
    for (int at = 0; at < SIZE; at++) data.a[at] = random(), data.b[at] = random();

    Kernel *kernels[MOST_BUILDS];
    long calls[MOST_BUILDS];
    double best[MOST_BUILDS];
    for (int build = 0; build < builds; build++) {
        const char *path = arguments[3 + build];
        void *library = dlopen(path, RTLD_NOW);
        if (!library || !(kernels[build] = (Kernel *)dlsym(library, name))) errx(2, "%s", dlerror());
        for (uint64_t blocks = 1; blocks <= BLOCKS; blocks++)
            if (!agree(kernels[0], kernels[build], blocks)) errx(1, "%s: %s and %s disagree", name, arguments[3], path);
        calls[build] = 1 + TURN_NS / time_of_call(kernels[build], 16);
        best[build] = INFINITY;
    }
    for (int round = atoi(arguments[1]); round > 0; round--)
        for (int build = 0; build < builds; build++)
            best[build] = fmin(best[build], time_of_call(kernels[build], calls[build]));
    for (int build = 0; build < builds; build++) printf("%f\n", best[build] / BLOCKS);
}
