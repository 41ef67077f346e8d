//! With lanepack installed:
//!   zig build run

const std = @import("std");

pub fn build(b: *std.Build) void {
    const target = b.standardTargetOptions(.{});

    const lanepack = b.addSystemCommand(&.{ "lanepack", "build" });
    lanepack.addFileArg2(b.path("sextets.zig"), .{});
    const machine = target.result;
    lanepack.addArgs(&.{ "--target", b.fmt("{t}-{t}-{t}", .{ machine.cpu.arch, machine.os.tag, machine.abi }) });
    lanepack.addArg("--depfile");
    _ = lanepack.addDepFileOutputArg2("sextets.d", .{});
    lanepack.addArg("-o");
    const object = lanepack.addOutputFileArg2("sextets.o", .{});
    // The kernel is compiled by the same Zig as the rest.
    lanepack.setEnvironmentVariable("LANEPACK_ZIG", b.graph.zig_exe);

    const main = b.createModule(.{
        .root_source_file = b.path("main.zig"),
        .target = target,
        .optimize = b.standardOptimizeOption(.{}),
    });
    main.addObjectFile(object);
    const example = b.addExecutable(.{ .name = "example", .root_module = main });
    b.installArtifact(example);
    b.step("run", "Run the example").dependOn(&b.addRunArtifact(example).step);
}
