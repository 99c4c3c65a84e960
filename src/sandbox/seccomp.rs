//! The system calls that a worker may make on Linux. Any other fails with `EPERM`.

use std::collections::BTreeMap;
use std::io;

use libc::*;
use seccompiler::SeccompCmpOp::{Eq, MaskedEq};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// Calls that reach only this process, or only files that Landlock guards.
#[rustfmt::skip]
const HARMLESS: &[c_long] = &[
    SYS_read, SYS_readv, SYS_pread64, SYS_preadv, SYS_write, SYS_writev, SYS_pwrite64, SYS_pwritev, SYS_lseek,
    SYS_close, SYS_dup, SYS_dup3, SYS_pipe2, SYS_fsync, SYS_fdatasync, SYS_ftruncate, SYS_copy_file_range,
    SYS_fstat, SYS_newfstatat, SYS_statx, SYS_statfs, SYS_fstatfs, SYS_faccessat, SYS_faccessat2, SYS_readlinkat,
    SYS_getdents64, SYS_getcwd, SYS_chdir, SYS_fchdir, SYS_umask,
    SYS_mkdirat, SYS_unlinkat, SYS_renameat2, SYS_symlinkat, SYS_linkat,
    SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_membarrier,
    SYS_futex, SYS_set_robust_list, SYS_set_tid_address, SYS_rseq, SYS_sched_yield, SYS_sched_getaffinity,
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sigaltstack, SYS_restart_syscall,
    SYS_ppoll, SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_eventfd2,
    SYS_timer_create, SYS_timer_settime, SYS_timer_gettime, SYS_timer_delete, SYS_nanosleep, SYS_clock_nanosleep,
    SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_times, SYS_getrusage, SYS_getrandom, SYS_uname,
    SYS_sysinfo, SYS_getpid, SYS_getppid, SYS_gettid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid,
    SYS_getresuid, SYS_getresgid, SYS_getgroups, SYS_getpgid, SYS_wait4, SYS_exit, SYS_exit_group,
];

/// Older spellings of the same.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const OLDER: &[c_long] = &[
    SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_mkdir, SYS_rmdir, SYS_unlink, SYS_rename, SYS_renameat,
    SYS_symlink, SYS_link, SYS_dup2, SYS_pipe, SYS_poll, SYS_select, SYS_epoll_wait, SYS_time, SYS_getrlimit,
    SYS_getpgrp, SYS_sendfile, SYS_fadvise64, SYS_pause,
];
/// `renameat`, which the `libc` crate does not name here.
#[cfg(target_arch = "aarch64")]
const OLDER: &[c_long] = &[38];
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
const OLDER: &[c_long] = &[];

pub(super) fn restrict() -> io::Result<()> {
    let filters = filters().map_err(io::Error::other)?;
    filters
        .iter()
        .try_for_each(|filter| seccompiler::apply_filter_all_threads(filter).map_err(io::Error::other))
}

/// Allows a call if one argument has any of the values.
fn when(
    argument: u8,
    tests: impl IntoIterator<Item = (SeccompCmpOp, c_int)>,
) -> Result<Vec<SeccompRule>, BackendError> {
    let rule = |(test, value)| {
        SeccompRule::new(vec![SeccompCondition::new(argument, SeccompCmpArgLen::Dword, test, value as u64)?])
    };
    tests.into_iter().map(rule).collect()
}

fn filters() -> Result<[BpfProgram; 2], BackendError> {
    let any_of = |argument, values: &[c_int]| when(argument, values.iter().map(|&value| (Eq, value)));
    let bits = |mask: c_int, value| (MaskedEq(mask as u64), value);
    let itself = [std::process::id() as c_int];
    // Before Linux 6.2, Landlock lets a file that is opened only for reading be truncated.
    let opening = |flags| when(flags, [bits(O_TRUNC, 0), bits(O_ACCMODE, O_WRONLY), bits(O_ACCMODE, O_RDWR)]);
    let no_new_limit = SeccompCondition::new(2, SeccompCmpArgLen::Qword, Eq, 0)?;

    let mut allowed: BTreeMap<_, _> = HARMLESS.iter().chain(OLDER).map(|&call| (call, Vec::new())).collect();
    allowed.extend([
        (SYS_openat, opening(2)?),
        #[cfg(target_arch = "x86_64")]
        (SYS_open, opening(1)?),
        (SYS_clone, when(0, [bits(CLONE_THREAD, CLONE_THREAD)])?),
        (SYS_clone3, Vec::new()),
        (SYS_kill, any_of(0, &itself)?),
        (SYS_tgkill, any_of(0, &itself)?),
        (SYS_prlimit64, vec![SeccompRule::new(vec![no_new_limit])?]),
        (SYS_prctl, any_of(0, &[PR_SET_NAME, PR_GET_NAME, PR_SET_VMA])?),
        (SYS_fcntl, any_of(1, &[F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL])?),
        (
            SYS_ioctl,
            any_of(1, &[TCGETS, TCGETS2, TIOCGWINSZ, FIONREAD, FIONBIO].map(|request| request as c_int))?,
        ),
    ]);
    let compile = |rules, otherwise, matched| {
        BpfProgram::try_from(SeccompFilter::new(
            rules,
            otherwise,
            matched,
            std::env::consts::ARCH.try_into()?,
        )?)
    };
    // A filter cannot see the flags of `clone3`. Told that there is no such call, the C library uses `clone`.
    let missing = BTreeMap::from([(SYS_clone3, Vec::new())]);
    Ok([
        compile(missing, SeccompAction::Allow, SeccompAction::Errno(ENOSYS as u32))?,
        compile(allowed, SeccompAction::Errno(EPERM as u32), SeccompAction::Allow)?,
    ])
}
