/* The filter allows what `abort` needs, but no return from a handler. */
// run: signal 6 SIGABRT

#include <confine.h>

int main(int argc, char **argv) {
    CONFINE(prctl, ALLOW(rt_sigprocmask), ALLOW(getpid), ALLOW(gettid), ALLOW(tgkill));
    abort(); /* crash */
}
