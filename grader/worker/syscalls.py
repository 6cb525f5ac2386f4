"""The system calls that a worker may make. Any other fails with "permission denied"."""

import errno
import fcntl
import os
import socket
import termios
from typing import Any

import pyseccomp as seccomp

# Missing on purpose: sockets, fork and exec, signals to a process, ptrace, changes of limits or of
# priority, and whatever outlives a process (System V and POSIX IPC, keyrings, extended attributes).
ALLOWED = """
    read readv pread64 preadv write writev pwrite64 pwritev lseek close close_range dup dup2 dup3 pipe pipe2
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    symlink symlinkat ftruncate flock umask sendfile
    brk mmap munmap mremap mprotect madvise msync membarrier
    futex set_robust_list set_tid_address rseq sched_yield sched_getaffinity exit exit_group restart_syscall
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigtimedwait rt_sigsuspend sigaltstack pause
    alarm setitimer getitimer nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2
    eventfd2 sendto recvfrom shutdown getsockname getsockopt
    getpid getppid gettid getuid geteuid getgid getegid getgroups getrlimit getrusage getrandom uname sysinfo
"""
# Landlock does not govern these, and ordinary code such as shutil.copy expects them to succeed.
IGNORED = "chmod fchmod fchmodat fchmodat2 utime utimes utimensat fsync fdatasync"
# F_SETOWN is left out: it has the kernel signal another process.
FCNTL_COMMANDS = "F_DUPFD F_DUPFD_CLOEXEC F_GETFD F_SETFD F_GETFL F_SETFL F_GETLK F_SETLK F_SETLKW"
CLONE_THREAD = 0x10000
SOCKET_TYPE_MASK = 0xF


def build_filter() -> Any:
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EACCES))

    def add(name: str, *conditions: Any, action: int = seccomp.ALLOW) -> None:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:  # not every processor has every call
            rules.add_rule(action, name, *conditions)

    for name in ALLOWED.split():
        add(name)
    for name in IGNORED.split():
        add(name, action=seccomp.ERRNO(0))
    for command in FCNTL_COMMANDS.split():
        add("fcntl", seccomp.Arg(1, seccomp.EQ, getattr(fcntl, command)))
    for request in (termios.FIOCLEX, termios.FIONBIO):
        add("ioctl", seccomp.Arg(1, seccomp.EQ, request))
    for name, flags in (("open", 1), ("openat", 2)):
        # Before Linux 6.2, Landlock lets a file that is opened for reading be truncated.
        add(name, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_TRUNC, 0))
        add(name, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_ACCMODE, os.O_WRONLY))
        add(name, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_ACCMODE, os.O_RDWR))
    add("clone", seccomp.Arg(0, seccomp.MASKED_EQ, CLONE_THREAD, CLONE_THREAD))
    add("clone3", action=seccomp.ERRNO(errno.ENOSYS))  # its flags cannot be inspected; libc falls back
    add("prlimit64", seccomp.Arg(0, seccomp.EQ, 0), seccomp.Arg(2, seccomp.EQ, 0))  # reading its own limits
    add("socketpair", seccomp.Arg(1, seccomp.MASKED_EQ, SOCKET_TYPE_MASK, socket.SOCK_STREAM))  # asyncio
    return rules
