const std = @import("std");

extern fn sextets(bytes: [*]const u8, blocks: usize, out: [*]u8) void;

pub fn main() !void {
    const text = "Many hands make light wo";
    var encoded: [32]u8 = undefined;
    sextets(text, 1, &encoded);
    for (&encoded) |*letter| letter.* = std.base64.standard_alphabet_chars[letter.*];

    var expected: [32]u8 = undefined;
    if (!std.mem.eql(u8, &encoded, std.base64.standard.Encoder.encode(&expected, text))) return error.Mismatch;
    std.debug.print("{s} matches the reference\n", .{encoded});
}
