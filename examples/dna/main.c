// Prints where a pattern occurs in a FASTA file with few substitutions: the record's name, and the position from 0.
// No match spans a letter other than A, C, G and T.
#include <ctype.h>

#include "../files.h"
#include "search.h"

enum { BATCH = 1 << 16 };

static uint8_t pattern[LONGEST_PATTERN / 4];
static size_t pattern_length;
static unsigned errors;

static int is_base(char letter) { return letter != 0 && strchr("ACGTacgt", letter); }

// Searches bases that begin at `start` in their record. Batches overlap, so that each has its own BATCH positions.
static void search_run(const char *name, int name_length, const char *letters, size_t start, size_t end) {
  static uint8_t bases[(BATCH + LONGEST_PATTERN) / 4];
  static size_t found[BATCH];
  for (; start < end; start += BATCH) {
    const size_t length = end - start < BATCH + pattern_length ? end - start : BATCH + pattern_length - 1;
    pack_bases(bases, letters + start, length);
    const size_t count = search(found, bases, length, pattern, pattern_length, errors);
    for (size_t next = 0; next < count; next++)
      printf("%.*s\t%zu\n", name_length, name, start + found[next]);
  }
}

// Takes the text after a '>', and returns where the next record starts.
static char *search_record(char *name, const char *end) {
  char *at = name;
  while (at < end && !isspace((unsigned char)*at))
    at++;
  const int name_length = (int)(at - name);
  while (at < end && *at != '\n')
    at++;

  char *const letters = at;
  size_t length = 0;
  for (; at < end && *at != '>'; at++)
    if (!isspace((unsigned char)*at))
      letters[length++] = *at;
  for (size_t start = 0, stop; start < length; start = stop + 1) {
    for (stop = start; stop < length && is_base(letters[stop]);)
      stop++;
    search_run(name, name_length, letters, start, stop);
  }
  return at;
}

int main(int count, char **arguments) {
  if (count != 4)
    fail("usage: %s PATTERN ERRORS FILE", arguments[0]);
  pattern_length = strlen(arguments[1]);
  if (pattern_length < 1 || pattern_length > LONGEST_PATTERN || strspn(arguments[1], "ACGTacgt") != pattern_length)
    fail("the pattern must have 1 to %d of the letters A, C, G and T", LONGEST_PATTERN);
  errors = (unsigned)(arguments[2][0] - '0');
  if (strlen(arguments[2]) != 1 || errors > MOST_ERRORS)
    fail("the number of errors must be from 0 to %d", MOST_ERRORS);
  pack_bases(pattern, arguments[1], pattern_length);

  size_t size;
  char *const file = (char *)read_file(arguments[3], &size), *const end = file + size;
  char *at = file + (size >= 3 && memcmp(file, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
  while (at < end && isspace((unsigned char)*at))
    at++;
  if (at < end && *at != '>')
    fail("%s is not FASTA: it does not start with '>'", arguments[3]);
  while (at < end)
    at = search_record(at + 1, end);
  free(file);
  finish_output();
}
