// What the examples that work on files share.
#pragma once

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define fail(...) (fprintf(stderr, "error: " __VA_ARGS__), fputc('\n', stderr), exit(2))

static inline void *resize(void *memory, size_t bytes) {
  if (!(memory = realloc(memory, bytes ? bytes : 1)))
    fail("out of memory");
  return memory;
}

// All of a file, in exactly as much memory, so that a sanitizer sees any access beyond it.
static inline uint8_t *read_file(const char *path, size_t *size) {
  FILE *const file = fopen(path, "rb");
  uint8_t *data = NULL;
  *size = 0;
  for (size_t room = 4096; file && !feof(file) && !ferror(file); room *= 2) {
    data = resize(data, room);
    *size += fread(data + *size, 1, room - *size, file);
  }
  if (!file || ferror(file))
    fail("cannot read %s: %s", path, strerror(errno));
  fclose(file);
  return resize(data, *size);
}

static inline void finish_output(void) {
  if (fflush(stdout) != 0 || ferror(stdout))
    fail("cannot write the output: %s", strerror(errno));
}
