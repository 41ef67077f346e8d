# shellcheck shell=bash
# What the other scripts share: finding or installing tools, and building. Source it; it is not a command.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
target=${CARGO_TARGET_DIR:-$root/target}
[[ $target == /* ]] || target=$PWD/$target
export CARGO_TARGET_DIR=$target

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 2
}

has() { command -v "$1" >/dev/null; }

# The program that shows a Debian package to be there, whoever installed it.
program_of() {
  case $1 in
    g++) echo c++ ;;
    gcc-aarch64-linux-gnu) echo aarch64-linux-gnu-gcc ;;
    lld-22) echo ld.lld-22 ;;
    llvm-22) echo opt-22 ;;
    llvm-22-tools) echo FileCheck-22 ;;
    mlir-22-tools) echo mlir-opt-22 ;;
    nodejs) echo node ;;
    qemu-user) echo qemu-aarch64 ;;
    rust-web-clippy) echo cargo-clippy ;;
    rustfmt-web) echo cargo-fmt ;;
    spirv-tools) echo spirv-val ;;
    *) echo "$1" ;;
  esac
}

is_installed() {
  case $1 in
    ca-certificates) [[ -e /etc/ssl/certs/ca-certificates.crt ]] ;;
    libc6-dev-arm64-cross) [[ -e /usr/aarch64-linux-gnu/include/stdio.h ]] ;;
    libclang-rt-22-dev) compgen -G "$(clang-22 -print-resource-dir 2>/dev/null)/lib/*/libclang_rt.asan*" >/dev/null ;;
    llvm-22-dev) has_llvm_headers ;;
    python3-venv) python3 -c 'import ensurepip, venv' 2>/dev/null ;;
    *) has "$(program_of "$1")" ;;
  esac
}

# Looks where build.rs does.
has_llvm_headers() {
  local name config
  for name in llvm-config-22 llvm-config; do
    config=${LLVM_SYS_221_PREFIX:+$LLVM_SYS_221_PREFIX/bin/}$name
    [[ $("$config" --version 2>/dev/null) == 22.* && -f $("$config" --includedir)/llvm/IR/Module.h ]] && return
  done
  return 1
}

# Installs those of these Debian packages that are missing. Where it cannot, it says what to install.
need_packages() {
  local package missing=() as_root=()
  for package; do is_installed "$package" || missing+=("$package"); done
  ((${#missing[@]})) || return 0
  has apt-get || fail "install your system's equivalents of these Debian packages, and put their programs on PATH" \
    "under Debian's names, such as clang-22: ${missing[*]}"
  if ((EUID)); then
    has sudo || fail "as root, run: apt-get update && apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  # One dead source fails the update, though the others may hold all that is needed.
  "${as_root[@]}" apt-get update -qq >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 ||
    fail "cannot install ${missing[*]}. If your release lacks them, LLVM 22 is at https://apt.llvm.org and Rust at" \
      "https://rustup.rs"
}

# Installs these PyPI packages in a virtual environment under target/, and puts that first on PATH.
need_python_packages() {
  local venv=$target/venv
  [[ -x $venv/bin/pip ]] || { need_packages python3-venv && python3 -m venv "$venv"; }
  "$venv/bin/python3" -m pip install --quiet --disable-pip-version-check "$@" >&2 || fail "cannot install $* from PyPI"
  export PATH=$venv/bin:$PATH
}

# Debian 12's plain cargo is too old; cargo-web is its current one. Any cargo on PATH is taken instead.
need_build_tools() {
  has cargo || set -- cargo-web ca-certificates "$@"
  need_packages llvm-22-dev g++ "$@"
}

need_example_tools() {
  need_build_tools llvm-22 clang-22 lld-22 mlir-22-tools cmake make
  need_python_packages ziglang==0.17.1
}

# Builds the command and the plugin, and puts the command first on PATH.
build_release() {
  cargo build --release --locked --manifest-path "$root/Cargo.toml"
  export PATH=$target/release:$PATH
}

# Changes to a new folder, which is removed when the script ends.
enter_scratch_folder() {
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch" || exit
}
