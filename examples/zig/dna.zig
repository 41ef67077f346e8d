//! Approximate search in DNA at 2 bits a base: A, C, G and T are 0 to 3.

const std = @import("std");

/// A failed safety check traps, so that the object needs no run-time library.
pub const panic = std.debug.no_panic;

const block = 128;
const Bases = @Vector(block, u2);

/// Through a pointer cast: a `@bitCast` of an array of bytes would load them one by one.
fn load(bytes: [*]const u8) Bases {
    return @as(*align(1) const Bases, @ptrCast(bytes)).*;
}

/// For each of 128 positions from `bytes` on, the number of bases that differ from the pattern's, stopping at 3.
fn mismatches(bytes: [*]const u8, pattern: []const u8) Bases {
    var counts: Bases = @splat(0);
    for (pattern, 0..) |four_bases, offset| {
        const here = load(bytes + offset);
        const next = load(bytes + offset + block / 4);
        inline for (0..4) |slide| {
            const window = if (slide == 0) here else std.simd.mergeShift(here, next, slide);
            const wanted: Bases = @splat(@truncate(four_bases >> 2 * slide));
            counts +|= @intFromBool(window != wanted);
        }
    }
    return counts;
}

/// Writes the positions, of the first `blocks * 128`, where the pattern matches with at most `errors` (0 to 2)
/// substitutions, and returns their number. The genome goes on for `pattern_bytes + 32` bytes after those.
export fn search(
    genome: [*]const u8,
    blocks: usize,
    pattern: [*]const u8,
    pattern_bytes: usize,
    errors: u8,
    found: [*]u32,
) usize {
    const allowed: Bases = @splat(@intCast(errors));
    var count: usize = 0;
    for (0..blocks) |index| {
        const counts = mismatches(genome + index * (block / 4), pattern[0..pattern_bytes]);
        var hits: u128 = @bitCast(counts <= allowed);
        while (hits != 0) : (hits &= hits - 1) {
            found[count] = @intCast(index * block + @ctz(hits));
            count += 1;
        }
    }
    return count;
}

/// Writes the opposite strand of `blocks * 128` bases, which has to be searched too.
export fn reverse_complement(genome: [*]const u8, blocks: usize, strand: [*]u8) void {
    for (0..blocks) |index| {
        const to: *align(1) Bases = @ptrCast(strand + (blocks - 1 - index) * (block / 4));
        to.* = ~std.simd.reverseOrder(load(genome + index * (block / 4)));
    }
}
