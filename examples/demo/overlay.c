#include <lanepack.h>

// Draws a sprite over a dimmed background, at 4 bits a pixel. The sprite's colour 15 is transparent.
void overlay(uint8_t *screen, const uint8_t *sprite, const uint8_t *background, size_t bytes) {
#pragma nounroll // so that instruction counts compare one pass through the loop
  for (size_t at = 0; at < bytes; at += lp_bytes(lp_u4x64)) {
    lp_u4x64 front = lp_load(lp_u4x64, sprite + at);
    lp_u4x64 dimmed = lp_load(lp_u4x64, background + at) >> 1;
    lp_store(screen + at, front == 15 ? dimmed : front);
  }
}
