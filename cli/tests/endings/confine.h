#ifndef CONFINE_H
#define CONFINE_H

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define ALLOW(call) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

/* From here on any system call but these, `write` and `exit_group` kills the process. */
#define CONFINE(install, ...) \
    do { \
        struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), ALLOW(write), \
                                      ALLOW(exit_group), ##__VA_ARGS__, \
                                      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)}; \
        struct sock_fprog filter = {sizeof rules / sizeof *rules, rules}; \
        if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || \
            install(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter, 0, 0)) \
            exit(99); \
    } while (0)

#endif
