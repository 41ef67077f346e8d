#pragma once

#include <stddef.h>
#include <stdint.h>

// Reads `count` values of 0 to 32 bits, as Parquet packs them, from exactly the bytes that hold them.
void unpack(uint32_t *restrict values, const uint8_t *restrict packed, size_t count, unsigned bits);
