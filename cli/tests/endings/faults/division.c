/* SIGFPE. */
// run: signal 8 SIGFPE

int main(int argc, char **argv) {
    volatile int zero = 0, ten = 10;
    if (argc == 1) /* reached 1 */
        return ten / zero; /* crash */
}
