//! lanepack compiles LLVM's vectors of sub-byte integers to packed SWAR code.
//!
//! The crate is also an LLVM plugin and the `lanepack` command. As a library it is one function, [`lower`], from IR to
//! IR. No type of LLVM's is part of it, so it works beside any bindings.
//!
//! ```
//! let kernel = "
//!     define void @double(ptr %p) {
//!       %lanes = load <32 x i4>, ptr %p
//!       %twice = add <32 x i4> %lanes, %lanes
//!       store <32 x i4> %twice, ptr %p
//!       ret void
//!     }";
//!
//! let mut options = lanepack::Options::default();
//! options.target = Some("x86_64-linux-gnu".into());
//! options.cpu = Some("x86-64-v3".into());
//! options.text = true;
//! let output = lanepack::lower(kernel.as_bytes(), &options)?;
//!
//! assert!(output.missed.is_empty());
//! assert!(!String::from_utf8(output.module)?.contains("x i4>"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The default feature `command` builds the command. With `default-features = false` its dependencies are left out.

#![warn(missing_docs)]
#![cfg_attr(
    not(feature = "command"),
    allow(dead_code, unused_imports, reason = "only the command uses parts of each layer")
)]

#[cfg(feature = "command")]
mod bench;
#[cfg(feature = "command")]
mod build;
#[cfg(feature = "command")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "command")]
mod diff;
mod lane;
mod llvm;
mod pass;
mod plugin;
#[cfg(feature = "command")]
mod prove;
mod recipe;
mod rewrite;
#[cfg(feature = "command")]
mod source;
mod target;
#[cfg(feature = "command")]
mod verify;

pub use rewrite::{Error, Missed, Options, Output, lower};
