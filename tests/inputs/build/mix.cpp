// Calls into each other language, and has what C++ leaves to the linker: templates, inline variables and vtables.
#include <lanepack.h>

extern "C" {
int from_c(int);
int from_zig(int);
int from_mlir(int);
int from_ir(int);
}

inline int shared_total = 0;

template <int N> __attribute__((noinline)) int times(int x) { return N * x; }

struct Shape {
  virtual int sides() const { return 3; }
};

namespace geometry {
int sides_of(const Shape &shape) { return shape.sides(); }
} // namespace geometry

extern "C" int chain(int x) {
  static Shape shape;
  return shared_total += times<STEP>(from_ir(from_mlir(from_zig(from_c(x))))) + geometry::sides_of(shape);
}
