/* A crash after exit was called is still a crash. */
// run: signal 11 SIGSEGV

static int *volatile nowhere;

__attribute__((destructor)) static void destructor(void) {
    *nowhere = 1; /* crash */
}

int main(int argc, char **argv) {
    return 0;
}
