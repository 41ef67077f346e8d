// Just enough of a C library to run a test's program under qemu, on AArch64 Linux of either byte order.
#include <stddef.h>

int main(void);

static long call(long number, long a, long b, long c) {
  register long x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c, x8 __asm__("x8") = number;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x8) : "memory");
  return x0;
}

long read(int file, void *to, size_t size) { return call(63, file, (long)to, (long)size); }
long write(int file, const void *from, size_t size) { return call(64, file, (long)from, (long)size); }
int mprotect(void *start, size_t size, int access) { return (int)call(226, (long)start, (long)size, access); }
void _start(void) { call(93, main(), 0, 0); }

// The bytes are volatile, or these loops would become calls of themselves.
void *memcpy(void *to, const void *from, size_t size) {
  for (size_t at = 0; at < size; at++)
    ((volatile char *)to)[at] = ((const char *)from)[at];
  return to;
}

void *memset(void *to, int byte, size_t size) {
  for (size_t at = 0; at < size; at++)
    ((volatile char *)to)[at] = (char)byte;
  return to;
}
