/* A user who vouches for the filter keeps marked runs. */
// environment: CULPRIT_SECCOMP=allow
// run: passed kept

#include <confine.h>
#include <culprit.h>

int main(int argc, char **argv) {
    struct sock_filter all = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &all}))
        return 1;
    culprit_begin("kept");
    culprit_end(0);
}
