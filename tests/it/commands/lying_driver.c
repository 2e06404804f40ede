// An OpenCL loader whose event times are wrong. It is linked against the real one, which gets all other calls.
// LIE=ticks counts in 41.67 ns, as Apple's driver does. LIE=lengths keeps the starts and cuts each command to a tenth.
// Any other lie gives the same time for everything.
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { START = 0x1282, END = 0x1283 };
typedef int (*Query)(void *, uint32_t, size_t, uint64_t *, size_t *);

int clGetEventProfilingInfo(void *event, uint32_t which, size_t size, uint64_t *time, size_t *written) {
    Query real = (Query)dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clGetEventProfilingInfo");
    int status = real(event, which, size, time, written);
    if (status != 0 || !time) return status;
    uint64_t start;
    real(event, START, sizeof start, &start, NULL);
    const char *lie = getenv("LIE");
    if (!strcmp(lie, "ticks")) *time = *time / 125 * 3;
    else if (!strcmp(lie, "lengths")) *time = which == END ? start + (*time - start) / 10 : *time;
    else *time = 1;
    return 0;
}
