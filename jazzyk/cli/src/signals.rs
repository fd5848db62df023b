//! Signals end the run, after `finalize`.

use std::io;
use std::sync::OnceLock;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

static STOPPER: OnceLock<Box<dyn Fn() + Send + Sync>> = OnceLock::new();
static PAUSER: OnceLock<Box<dyn Fn() -> bool + Send + Sync>> = OnceLock::new();
static STATUS: OnceLock<i32> = OnceLock::new();

/// Until there is a run to stop, a signal ends the process at once.
pub fn listen() -> io::Result<()> {
    let mut signals =
        Signals::new([SIGINT, SIGTERM, SIGXFSZ].into_iter().chain(is_heeded(SIGHUP).then_some(SIGHUP)))?;
    std::thread::Builder::new().name("signals".to_owned()).spawn(move || {
        for signal in signals.forever() {
            match (signal, PAUSER.get()) {
                // The write that passed a quota fails, and that is reported like a full disk.
                (SIGXFSZ, _) => continue,
                (SIGINT, Some(pause)) if pause() => continue,
                _ => {}
            }
            let status = *STATUS.get_or_init(|| 128 + signal);
            match STOPPER.get() {
                Some(stop) => stop(),
                // With no static destructors, since a module may be in mid-call.
                None => signal_hook::low_level::exit(status),
            }
        }
    })?;
    Ok(())
}

pub fn direct_to(stop: impl Fn() + Send + Sync + 'static) {
    STOPPER.get_or_init(|| Box::new(stop));
}

/// From now on Ctrl-C ends the process only where `pause` returns `false`.
pub fn direct_interrupts_to(pause: impl Fn() -> bool + Send + Sync + 'static) {
    PAUSER.get_or_init(|| Box::new(pause));
}

/// The shell's status for the first signal, if one has come.
pub fn status() -> Option<i32> {
    STATUS.get().copied()
}

/// Under `nohup` a hang-up is ignored, and must stay so.
fn is_heeded(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored =
        status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|mask| mask >> (signal - 1) & 1 == 0)
}
