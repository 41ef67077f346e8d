//! LLVM's VectorCombine takes this for a shuffle of 6-bit lanes.
// lanepack-args v1 regroup: in = 24 bytes, out = 4 bytes
export fn regroup(in: *align(1) const @Vector(32, u6), out: *[4]u8) void {
    const bytes: @Vector(24, u8) = @bitCast(in.*);
    const order = [24]i32{ 2, 1, 0, 5, 4, 3, 8, 7, 6, 11, 10, 9, 14, 13, 12, 17, 16, 15, 20, 19, 18, 23, 22, 21 };
    const fields: @Vector(32, u6) = @bitCast(@shuffle(u8, bytes, undefined, order));
    inline for (0..4) |i| out[i] = fields[i];
}
