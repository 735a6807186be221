/* The runtime calls none of the program's own versions of what the C library has. */
// flags: -O2 -fno-builtin -w
// run: signal 4 SIGILL

#define OWN(name) \
    void name(void) { __asm__("hlt"); }

OWN(on_exit) OWN(getauxval) OWN(pthread_atfork) OWN(sigaction) OWN(sigprocmask)
OWN(memcpy) OWN(memmove) OWN(memset) OWN(memcmp) OWN(bcmp) OWN(strlen) OWN(culprit_end)

int main(int argc, char **argv) {
    __builtin_trap(); /* crash */
}
