#include <stdint.h>

#define AS(type, value) (union { __typeof__(value) from; type to; }){value}.to

float from_half(uint16_t bits) { return AS(_Float16, bits); }
uint16_t float_to_half(float x) { return AS(uint16_t, (_Float16)x); }
uint16_t double_to_half(double x) { return AS(uint16_t, (_Float16)x); }
uint16_t float_to_bfloat(float x) { return AS(uint16_t, (__bf16)x); }
uint16_t double_to_bfloat(double x) { return AS(uint16_t, (__bf16)x); }
