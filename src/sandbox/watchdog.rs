//! Ends a worker that is stuck in one call. It counts the time that the worker ran or slept, and never the time
//! that it waited for a processor, so a busy machine does not make a call look stuck.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::{checked, limits};

/// In microseconds, as are all times here.
const TICK: u64 = 50_000;

static HAS_MOVED: AtomicBool = AtomicBool::new(true);
static PATIENCE: AtomicU64 = AtomicU64::new(0);
static SPENT: AtomicU64 = AtomicU64::new(0);
/// At the last tick: the processor time, and how often the process had given way and been made to.
static LAST: [AtomicU64; 3] = [const { AtomicU64::new(0) }; 3];
static FIRST_SIZE: AtomicU64 = AtomicU64::new(0);

/// Says that the worker has got on.
#[inline]
pub fn beat() {
    HAS_MOVED.store(true, Relaxed);
}

/// From now on, the process dies of `SIGALRM` if it spends longer than `patience` between two beats.
pub fn start_watchdog(patience: Duration) -> io::Result<()> {
    PATIENCE.store(patience.as_micros() as u64, Relaxed);
    FIRST_SIZE.store(usage().ru_maxrss as u64, Relaxed);
    let tick = libc::timeval { tv_sec: 0, tv_usec: TICK as _ };
    // SAFETY: the handler only uses atomics and makes system calls.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) =
            (on_tick as *const () as usize, libc::SA_RESTART | libc::SA_ONSTACK);
        checked(libc::sigaction(libc::SIGALRM, &action, std::ptr::null_mut()))?;
        let timer = libc::itimerval { it_interval: tick, it_value: tick };
        checked(libc::setitimer(libc::ITIMER_REAL, &timer, std::ptr::null_mut())).map(drop)
    }
}

fn usage() -> libc::rusage {
    // SAFETY: the structure is plain numbers, and the call fills it.
    unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    }
}

extern "C" fn on_tick(_: libc::c_int) {
    let usage = usage();
    let micros = |time: libc::timeval| time.tv_sec as u64 * 1_000_000 + time.tv_usec as u64;
    let now =
        [micros(usage.ru_utime) + micros(usage.ru_stime), usage.ru_nvcsw as u64, usage.ru_nivcsw as u64];
    let [ran, slept, pushed_aside] =
        std::array::from_fn(|at| now[at].saturating_sub(LAST[at].swap(now[at], Relaxed)));
    let spent = match HAS_MOVED.swap(false, Relaxed) {
        true => 0,
        false => SPENT.load(Relaxed) + if slept > 0 && pushed_aside == 0 { ran.max(TICK) } else { ran },
    };
    SPENT.store(spent, Relaxed);
    let growth = (usage.ru_maxrss as u64).saturating_sub(FIRST_SIZE.load(Relaxed));
    if spent > PATIENCE.load(Relaxed) || limits::is_outgrown(growth) {
        // SAFETY: both calls may be made in a handler. The signal arrives when this one returns.
        unsafe {
            libc::signal(libc::SIGALRM, libc::SIG_DFL);
            libc::raise(libc::SIGALRM);
        }
    }
}
