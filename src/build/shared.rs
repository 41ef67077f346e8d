//! Shared libraries. This machine's own are linked by its C compiler; all others by lld, with no SDK.

use std::{fs, path::Path, process::Command};

use anyhow::{Context as _, Result, ensure};
use inkwell::context::Context;

use super::{
    Product, Request,
    merge::STRUCTORS,
    platform::{Architecture, Platform, System},
    runtime,
};
use crate::{
    llvm::{Module, harness},
    source::{
        Language,
        tool::{self, Tool, joined},
    },
};

const VERSION: (&str, &str) = ("--version", "");
const GET_LLD: &str = "install the package lld-22 or lld";

static CC: Tool = Tool::new("C compiler", "LANEPACK_CC", &["cc", "gcc", "clang-22"], VERSION, "install gcc");
static CXX: Tool = Tool::new("C++ compiler", "LANEPACK_CXX", &["c++", "g++", "clang++-22"], VERSION, "install g++");
static ELF_LLD: Tool = Tool::new("ld.lld", "LANEPACK_LLD", &["ld.lld-22", "ld.lld"], VERSION, GET_LLD);
static MACH_O_LLD: Tool = Tool::new("ld64.lld", "LANEPACK_LLD", &["ld64.lld-22", "ld64.lld"], VERSION, GET_LLD);
static COFF_LLD: Tool = Tool::new("lld-link", "LANEPACK_LLD", &["lld-link-22", "lld-link"], VERSION, GET_LLD);

/// Stands for the SDK's description of libSystem, on which macOS wants every library to depend.
const LIB_SYSTEM: &str = "--- !tapi-tbd
tbd-version: 4
targets: [ x86_64-macos, arm64-macos ]
install-name: /usr/lib/libSystem.B.dylib
exports:
  - targets: [ x86_64-macos, arm64-macos ]
    symbols: [ dyld_stub_binder ]
...
";

/// What a DLL may import from the libraries that are part of Windows: the calls that LLVM makes unasked, and the usual
/// ones of numerical code.
const WINDOWS_IMPORTS: [(&str, &str); 3] = [
    ("kernel32", "IsProcessorFeaturePresent"),
    ("ntdll", "__chkstk"),
    (
        "ucrtbase",
        "abort calloc free malloc realloc memchr memcmp memcpy memmove memset strlen ceil ceilf cos cosf exp expf exp2 \
         exp2f floor floorf fma fmaf fmax fmaxf fmin fminf fmod fmodf ldexp llrint llrintf log logf log2 log2f log10 \
         log10f lrint lrintf lround lroundf nearbyint nearbyintf pow powf rint rintf round roundf sin sinf sqrt sqrtf \
         tan tanf tanh tanhf trunc truncf",
    ),
];

/// Does to a module what a DLL needs. Other shared libraries need nothing.
pub fn prepare(context: &Context, module: Module, platform: &Platform) -> Result<()> {
    if platform.system != System::Windows {
        return Ok(());
    }
    let definitions = module.definitions();
    ensure!(
        STRUCTORS.iter().all(|name| harness::find_global(module, name).is_none())
            && !definitions.iter().any(|global| global.is_thread_local()),
        "a DLL with constructors or thread-local variables needs the start-up code of a C library; build a .lib, and \
         link the DLL with your own toolchain"
    );
    let exported = definitions.iter().filter(|global| global.is_exported() && !global.is_hidden());
    exported.for_each(|global| global.export_from_dll());
    // Code that uses floats names this symbol, which that start-up code would define.
    runtime::add(context, module, "@_fltused = weak global i32 0", true)
}

pub fn link(object: &[u8], request: &Request) -> Result<Vec<Product>> {
    let Request { platform, output, .. } = *request;
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let name = output.file_name().unwrap_or_default();
    // A DLL records the name that it was linked under.
    let (input, linked) = (write(scratch.path(), "input.o", object)?, scratch.path().join(name));
    let import_library = scratch.path().join("import.lib");
    let mut linker = match platform.system {
        System::Windows => {
            let mut lld = for_windows(platform, scratch.path())?;
            lld.arg(joined("/out:", &linked)).arg(joined("/implib:", &import_library));
            lld
        }
        System::Apple => {
            let mut lld = for_macos(platform, scratch.path())?;
            lld.arg("-install_name").arg(joined("@rpath/", name)).arg("-o").arg(&linked);
            lld
        }
        _ if platform.is_native() => {
            let has_cpp = request.files.iter().any(|path| Language::of(path) == Some(Language::Cpp));
            let mut driver = if has_cpp { &CXX } else { &CC }.command()?;
            driver
                .args(["-shared", "-Wl,--as-needed", "-Xlinker"])
                .arg(joined("-soname=", name))
                .arg("-o")
                .arg(&linked);
            driver
        }
        // What it needs of the C library comes from the program that loads it.
        _ => {
            let mut lld = ELF_LLD.command()?;
            lld.args(["-shared", "--eh-frame-hdr"]).arg(joined("--soname=", name)).arg("-o").arg(&linked);
            lld
        }
    };
    linker.arg(input).args(platform.is_native().then_some("-lm"));
    tool::run(&mut linker, &format!("cannot link {}", output.display()))?;

    let mut files = vec![(output.to_owned(), linked)];
    if platform.system == System::Windows {
        // Not NAME.lib, which may be the static library.
        files.insert(0, (output.with_extension("dll.lib"), import_library));
    }
    let product = |(path, made)| Ok(Product { path, bytes: fs::read(made).context("the linker wrote nothing")? });
    files.into_iter().map(product).collect()
}

fn for_windows(platform: &Platform, scratch: &Path) -> Result<Command> {
    let machine = if platform.architecture == Architecture::X86 { "/machine:x64" } else { "/machine:arm64" };
    let mut lld = COFF_LLD.command()?;
    lld.args(["/dll", "/noentry", "/nodefaultlib", "/Brepro", machine]);
    for (library, symbols) in WINDOWS_IMPORTS {
        let text = format!("LIBRARY {library}.dll\nEXPORTS\n{}\n", symbols.replace(' ', "\n"));
        let (list, imports) = (write(scratch, "imports.def", text)?, scratch.join(format!("{library}.lib")));
        let mut librarian = COFF_LLD.command()?;
        librarian.arg(machine).arg(joined("/def:", list)).arg(joined("/out:", &imports));
        tool::run(&mut librarian, "cannot make an import library")?;
        lld.arg(imports);
    }
    if platform.triple.ends_with("gnu") {
        // MinGW's name for the same routine.
        lld.args(["/lldmingw", "/alternatename:___chkstk_ms=__chkstk"]);
    }
    Ok(lld)
}

fn for_macos(platform: &Platform, scratch: &Path) -> Result<Command> {
    let version = platform.macos_version().with_context(|| {
        format!("cannot link a shared library for '{}'; build a static one, and link it with Xcode", platform.triple)
    })?;
    let architecture = if platform.architecture == Architecture::X86 { "x86_64" } else { "arm64" };
    let mut lld = MACH_O_LLD.command()?;
    lld.args(["-dylib", "-arch", architecture, "-platform_version", "macos", version, version]);
    lld.args(["-undefined", "dynamic_lookup"]).arg(write(scratch, "libSystem.tbd", LIB_SYSTEM)?);
    Ok(lld)
}

fn write(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) -> Result<std::path::PathBuf> {
    let path = folder.join(name);
    fs::write(&path, bytes).context("cannot write to a temporary folder")?;
    Ok(path)
}
