//! The first step of base64: each three bytes become four numbers of six bits, from the top bits down.

/// Reverses each group of `size` lanes.
fn reverseGroups(comptime size: usize, vector: anytype) @TypeOf(vector) {
    const shape = @typeInfo(@TypeOf(vector)).vector;
    comptime var order: [shape.len]i32 = undefined;
    inline for (0..shape.len) |lane| order[lane] = lane / size * size + size - 1 - lane % size;
    return @shuffle(shape.child, vector, undefined, order);
}

/// Reads 24 bytes and writes 32 for each block.
export fn sextets(bytes: [*]const u8, blocks: usize, out: [*]u8) void {
    for (0..blocks) |block| {
        const triples: *align(1) const @Vector(24, u8) = @ptrCast(bytes + 24 * block);
        const fields: @Vector(32, u6) = @bitCast(reverseGroups(3, triples.*));
        const to: *align(1) @Vector(32, u8) = @ptrCast(out + 32 * block);
        to.* = reverseGroups(4, fields);
    }
}
