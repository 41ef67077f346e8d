#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Writes 4 letters for each 3 bytes or part of them, and returns their number.
size_t base64_encode(char *restrict text, const uint8_t *restrict data, size_t size);

// Writes up to 3 bytes for each 4 letters, and their number. False unless all of the text is base64.
bool base64_decode(uint8_t *restrict data, size_t *size, const char *restrict text, size_t length);
