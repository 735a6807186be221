/* Runs a program many times without starting it again; link with --wrap=main.
 * A request is a line "MUTANT PATH". The reply is a line "STATUS OUTPUT_HASH", then the first
 * argv[1] bytes of corpus_reached. The limit is on CPU time, so a busy machine changes nothing. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define SANITIZER_STATUS 99
#define MOST_SLOTS (1 << 20)
#define MOST_OUTPUT (4 << 20)
#define MOST_MICROSECONDS 300000

int corpus_mutant;
char *corpus_reached;

int __real_main(int argc, char **argv);

/* Writing the report would take longer than the run. */
void __asan_on_error(void) { _exit(SANITIZER_STATUS); }

static void run(char *path, int output) {
    struct itimerval timer = {.it_value.tv_usec = MOST_MICROSECONDS};
    char *argv[] = {"prog", path, NULL};
    dup2(output, STDOUT_FILENO);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MOST_OUTPUT, MOST_OUTPUT});
    setitimer(ITIMER_PROF, &timer, NULL);
    int status = __real_main(2, argv);
    fflush(stdout);
    _exit(status);
}

static unsigned long hash_and_empty(int file) {
    unsigned char block[4096];
    unsigned long hash = 0;
    lseek(file, 0, SEEK_SET);
    for (ssize_t size; (size = read(file, block, sizeof block)) > 0;)
        for (ssize_t i = 0; i < size; i++) hash = hash * 1099511628211 + block[i] + 1;
    lseek(file, 0, SEEK_SET);
    if (ftruncate(file, 0) < 0) exit(1);
    return hash;
}

int __wrap_main(int argc, char **argv) {
    size_t slots = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
    int output = memfd_create("output", 0), status;
    char path[4096];
    corpus_reached = mmap(NULL, MOST_SLOTS, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (slots > MOST_SLOTS || output < 0 || corpus_reached == MAP_FAILED) return 1;
    prctl(PR_SET_DUMPABLE, 0);
    while (scanf("%d %4095[^\n]", &corpus_mutant, path) == 2) {
        memset(corpus_reached, 0, slots);
        pid_t child = fork();
        if (child == 0) run(path, output);
        if (child < 0 || waitpid(child, &status, 0) < 0) return 1;
        printf("%d %lx\n", status, hash_and_empty(output));
        fwrite(corpus_reached, 1, slots, stdout);
        fflush(stdout);
    }
    return 0;
}
