// Encodes or decodes a file, as coreutils' base64 does.
#include "../files.h"
#include "base64.h"

enum { LINE = 76 };

static void encode(const uint8_t *data, size_t size) {
  char *const text = resize(NULL, (size + 2) / 3 * 4);
  const size_t length = base64_encode(text, data, size);
  for (size_t at = 0; at < length; at += LINE) {
    fwrite(text + at, 1, length - at < LINE ? length - at : LINE, stdout);
    putchar('\n');
  }
  free(text);
}

static void decode(const char *path, char *text, size_t size) {
  size_t length = 0;
  for (size_t at = size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0; at < size; at++)
    if (text[at] != '\n' && text[at] != '\r')
      text[length++] = text[at];
  uint8_t *const data = resize(NULL, length / 4 * 3);
  if (!base64_decode(data, &size, text, length))
    fail("%s is not base64", path);
  fwrite(data, 1, size, stdout);
  free(data);
}

int main(int count, char **arguments) {
  const bool decodes = count > 1 && strcmp(arguments[1], "-d") == 0;
  if (count != 2 + decodes)
    fail("usage: %s [-d] FILE", arguments[0]);
  size_t size;
  uint8_t *const file = read_file(arguments[count - 1], &size);
  if (decodes)
    decode(arguments[2], (char *)file, size);
  else
    encode(file, size);
  free(file);
  finish_output();
}
