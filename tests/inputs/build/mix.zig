const Point = extern struct { x: f32, y: f32 };
export var zig_calls: u32 = 0;

export fn from_zig(x: c_int) c_int {
    zig_calls += 1;
    return x + 20;
}

export fn area(point: *const Point, scales: *const [2]u8, count: usize, out: ?*anyopaque) f32 {
    _ = out;
    return point.x * point.y * @as(f32, @floatFromInt(scales[count]));
}
