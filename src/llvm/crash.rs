//! LLVM's readers trust their input: damaged bitcode can make them abort or fault. A command cannot go on after that,
//! but it can say which file was to blame.

use std::{
    ffi::{c_char, c_int},
    sync::{Mutex, PoisonError},
};

use super::c_string;

unsafe extern "C" {
    fn lanepack_trap_crashes(message: *const c_char, exit_code: c_int);
    fn lanepack_release_crashes();
}

/// Runs `work`. If LLVM gives up or crashes meanwhile, prints `message` with the cause and exits with `exit_code`.
///
/// The handlers belong to the whole process, so this is for commands, not for the library. Calls do not nest.
pub fn exit_on_crash<T>(message: &str, exit_code: u8, work: impl FnOnce() -> T) -> T {
    struct Trap;

    impl Drop for Trap {
        fn drop(&mut self) {
            unsafe { lanepack_release_crashes() }
        }
    }

    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let message = c_string(message);
    unsafe { lanepack_trap_crashes(message.as_ptr(), exit_code.into()) };
    let _trap = Trap;
    work()
}

/// Ends this process at once, with those that it started if it leads their process group.
///
/// LLVM's exit handlers do not run, so this is safe while another thread is inside LLVM.
pub fn end_with_children() -> ! {
    unsafe {
        libc::kill(-libc::getpid(), libc::SIGKILL);
        libc::_exit(1)
    }
}
