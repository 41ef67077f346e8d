/* Prints the level that levels.c runs at, if all else is right. levels.h is the header that lanepack wrote. */
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "levels.h"

enum { THREADS = 8, CALLS = 1000 };

static pthread_barrier_t start;

static void *race(void *unused) {
  pthread_barrier_wait(&start);
  for (int i = 1; i <= CALLS; i++)
    assert(count() == i);
  return unused;
}

int hook(void) { return 2; }

int main(void) {
  pthread_t threads[THREADS];
  pthread_barrier_init(&start, NULL, THREADS);
  for (int i = 0; i < THREADS; i++)
    pthread_create(&threads[i], NULL, race, NULL);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  assert(calls == THREADS * CALLS);

  for (int round = 0; round < 2; round++) {
    large moved = shift((large){{1, 2, 3, 4, 5}}, -1, (struct small){2, 3});
    assert(moved.words[0] == 6 && moved.words[4] == 10);
    assert(weigh(1, 2, 3, 4, 5, 6, 7, 8, 9, 0.5, 4) == 287);
    assert(sum(2, 3, 0.5, 4, 0.25) == 2.5);
  }

  uint8_t sums[32], terms[32];
  memset(sums, 0x9C, sizeof sums);
  memset(terms, 0x87, sizeof terms);
  add_nibbles(sums, terms);
  assert(sums[0] == 0x13 && sums[31] == 0x13);

  assert(constructed() == 1 && squares[3] == 9 && call_hook() == 2);
  assert(addresses_agree() && entries[1].function == level && !strcmp(entries[0].function(), level()));
  puts(level());
}
