#include "../harness.h"

enum { WIDTH = 64, HEIGHT = 2048 };

void step(const uint64_t *board, uint64_t *next, size_t height);

static uint64_t board[HEIGHT + 2], next[HEIGHT], expected[HEIGHT];

static void run(void) { step(board, next, HEIGHT); }

static int cell(int row, int column) { return board[row + 1] >> (column + WIDTH) % WIDTH & 1; }

int main(void) {
  fill_random(board, sizeof board);
  board[0] = board[HEIGHT];
  board[HEIGHT + 1] = board[1];
  for (int row = 0; row < HEIGHT; row++)
    for (int column = 0; column < WIDTH; column++) {
      int neighbours = -cell(row, column);
      for (int i = 0; i < 9; i++)
        neighbours += cell(row + i / 3 - 1, column + i % 3 - 1);
      expected[row] |= (uint64_t)(neighbours == 3 || (neighbours == 2 && cell(row, column))) << column;
    }
  check_and_time("life", run, next, expected, sizeof next);
}
