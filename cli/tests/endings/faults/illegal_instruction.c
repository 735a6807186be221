/* SIGILL. */
// run: signal 4 SIGILL

int main(int argc, char **argv) {
    if (argc == 1) /* reached 1 */
        __builtin_trap(); /* crash */
}
