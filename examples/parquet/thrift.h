// Reading bytes with bounds, and finding fields in Thrift's compact protocol, in which Parquet keeps its metadata.
#pragma once

#include <stdbool.h>

#include "../files.h"

// The bytes that remain to be read. `at` is null for a field that is absent.
typedef struct {
  const uint8_t *at, *end;
} reader;

static inline void require(bool holds) {
  if (!holds)
    fail("the file is damaged, or is not Parquet");
}

static inline reader take(reader *from, uint64_t size) {
  require(from->at && size <= (uint64_t)(from->end - from->at));
  from->at += size;
  return (reader){from->at - size, from->at};
}

static inline uint32_t little_endian(reader *from, unsigned size) {
  uint32_t value = 0;
  for (unsigned byte = 0; byte < size; byte++)
    value |= (uint32_t)*take(from, 1).at << 8 * byte;
  return value;
}

static inline uint64_t varint(reader *from) {
  for (uint64_t value = 0, shift = 0;; shift += 7) {
    const uint64_t byte = little_endian(from, 1);
    require(shift < 64);
    value |= byte % 128 << shift;
    if (byte < 128)
      return value;
  }
}

// A signed integer that must not be negative.
static inline uint64_t number(reader from) {
  const uint64_t zigzag = varint(&from);
  require(zigzag % 2 == 0);
  return zigzag / 2;
}

enum { STOP, TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT };

// Reads the start of a list, and gives its length.
static inline uint64_t list(reader *from, unsigned *element_type) {
  const unsigned header = little_endian(from, 1);
  *element_type = header % 16 <= FALSE ? BYTE : header % 16;
  return header / 16 == 15 ? varint(from) : header / 16;
}

// Reads the start of a struct's next field, and gives its type.
static inline unsigned next_field(reader *from, uint64_t *id) {
  const unsigned header = little_endian(from, 1);
  if (header != STOP)
    *id = header / 16 ? *id + header / 16 : varint(from) / 2;
  return header % 16;
}

static inline void skip(reader *from, unsigned type, int depth) {
  require(depth < 32);
  if (type == BYTE || type == DOUBLE || type == BINARY)
    take(from, type == BYTE ? 1 : type == DOUBLE ? 8 : varint(from));
  else if (type == I16 || type == I32 || type == I64)
    varint(from);
  else if (type == LIST || type == SET)
    for (uint64_t left = list(from, &type); left > 0; left--)
      skip(from, type, depth + 1);
  else if (type == STRUCT)
    for (uint64_t id = 0; (type = next_field(from, &id)) != STOP;)
      skip(from, type, depth + 1);
  else
    require(type == TRUE || type == FALSE);
}

// The value of a struct's field.
static inline reader field(reader from, uint64_t wanted) {
  for (uint64_t id = 0, type; (type = next_field(&from, &id)) != STOP; skip(&from, (unsigned)type, 0))
    if (id == wanted)
      return from;
  return (reader){0};
}
