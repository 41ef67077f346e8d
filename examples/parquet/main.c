// Prints the first column of a Parquet file, a value on each line. It must be a flat, uncompressed column of int32.
// Its dictionary's indices are what is bit-packed, and so are the marks of its nulls.
#include "thrift.h"
#include "unpack.h"

// Field numbers and values from parquet.thrift.
enum { FILE_SCHEMA = 2, FILE_ROW_GROUPS = 4, ELEMENT_TYPE = 1, ELEMENT_REPETITION = 3, GROUP_COLUMNS = 1 };
enum { CHUNK_METADATA = 3, COLUMN_CODEC = 4, COLUMN_VALUES = 5, COLUMN_DATA = 9, COLUMN_DICTIONARY = 11 };
enum { PAGE_TYPE = 1, PAGE_SIZE = 3, PAGE_V1_HEADER = 5, PAGE_V2_HEADER = 8 };
enum { DATA_VALUES = 1, V1_ENCODING = 2, V2_ENCODING = 4, V2_MARKS_SIZE = 5 };
enum { INT32 = 1, OPTIONAL = 1, UNCOMPRESSED = 0, V1_PAGE = 0, DICTIONARY_PAGE = 2, V2_PAGE = 3 };
enum { PLAIN = 0, PLAIN_DICTIONARY = 2, RLE_DICTIONARY = 8 };

// Decodes runs of one repeated value, and runs of bit-packed ones.
static void decode_runs(uint32_t *values, size_t count, reader from, unsigned bits) {
  require(bits <= 32);
  for (size_t length; count > 0; values += length, count -= length) {
    const uint64_t header = varint(&from), size = header / 2;
    require(size <= INT32_MAX);
    if (header % 2) {
      length = 8 * size < count ? 8 * size : count;
      unpack(values, take(&from, (length * bits + 7) / 8).at, length, bits);
    } else {
      const uint32_t repeated = little_endian(&from, (bits + 7) / 8);
      for (length = 0; length < size && length < count; length++)
        values[length] = repeated;
    }
  }
}

// `marks` says which rows have a value. It is absent where all must.
static void print_page(reader page, reader marks, size_t rows, uint64_t encoding, reader dictionary) {
  uint32_t *const is_present = resize(NULL, 4 * rows), *const values = resize(NULL, 4 * rows);
  size_t count = rows;
  if (marks.at) {
    decode_runs(is_present, rows, marks, 1);
    for (size_t row = 0; row < rows; row++)
      count -= !is_present[row];
  }
  if (encoding == PLAIN) {
    unpack(values, take(&page, 4 * count).at, count, 32);
  } else if (encoding != PLAIN_DICTIONARY && encoding != RLE_DICTIONARY) {
    fail("the column has neither plain values nor a dictionary");
  } else if (count > 0) {
    const unsigned bits = little_endian(&page, 1);
    decode_runs(values, count, page, bits);
    for (size_t next = 0; next < count; next++) {
      reader entry = dictionary;
      take(&entry, 4 * (uint64_t)values[next]);
      values[next] = little_endian(&entry, 4);
    }
  }
  for (size_t row = 0, next = 0; row < rows; row++)
    if (marks.at && !is_present[row])
      puts("null");
    else
      printf("%d\n", (int)values[next++]);
  free(is_present);
  free(values);
}

static void print_chunk(reader file, reader metadata, bool is_optional) {
  if (number(field(metadata, COLUMN_CODEC)) != UNCOMPRESSED)
    fail("the column is compressed: write it with compression='none'");
  const reader dictionary_start = field(metadata, COLUMN_DICTIONARY);
  take(&file, number(dictionary_start.at ? dictionary_start : field(metadata, COLUMN_DATA)));
  reader dictionary = {0};
  for (uint64_t left = number(field(metadata, COLUMN_VALUES)); left > 0;) {
    const reader header = file;
    skip(&file, STRUCT, 0);
    reader page = take(&file, number(field(header, PAGE_SIZE))), marks = {0};
    const uint64_t type = number(field(header, PAGE_TYPE));
    if (type == DICTIONARY_PAGE) {
      dictionary = page;
    } else if (type == V1_PAGE || type == V2_PAGE) {
      const reader data = field(header, type == V1_PAGE ? PAGE_V1_HEADER : PAGE_V2_HEADER);
      const uint64_t rows = number(field(data, DATA_VALUES));
      require(rows <= left && rows <= INT32_MAX);
      if (is_optional)
        marks = take(&page, type == V1_PAGE ? little_endian(&page, 4) : number(field(data, V2_MARKS_SIZE)));
      print_page(page, marks, rows, number(field(data, type == V1_PAGE ? V1_ENCODING : V2_ENCODING)), dictionary);
      left -= rows;
    }
  }
}

int main(int count, char **arguments) {
  if (count != 2)
    fail("usage: %s FILE", arguments[0]);
  size_t size;
  uint8_t *const data = read_file(arguments[1], &size);
  require(size >= 12 && memcmp(data + size - 4, "PAR1", 4) == 0);
  const reader file = {data, data + size - 8};
  const size_t footer_size = little_endian(&(reader){file.end, data + size}, 4);
  require(footer_size <= size - 12);
  const reader footer = {file.end - footer_size, file.end};

  // The schema starts with its root.
  unsigned type;
  reader column = field(footer, FILE_SCHEMA), groups = field(footer, FILE_ROW_GROUPS);
  require(list(&column, &type) >= 2);
  skip(&column, STRUCT, 0);
  const uint64_t repetition = number(field(column, ELEMENT_REPETITION));
  if (!field(column, ELEMENT_TYPE).at || number(field(column, ELEMENT_TYPE)) != INT32 || repetition > OPTIONAL)
    fail("the first column is not a flat one of int32");

  for (uint64_t left = list(&groups, &type); left > 0; left--, skip(&groups, STRUCT, 0)) {
    reader chunk = field(groups, GROUP_COLUMNS);
    require(list(&chunk, &type) >= 1);
    print_chunk(file, field(chunk, CHUNK_METADATA), repetition == OPTIONAL);
  }
  free(data);
  finish_output();
}
