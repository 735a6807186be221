/* Linked into a changed copy of a program. It says at each visit to the changed line whether the
 * change applies, so that one build is both the experiment and its control. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* As `Board` in switch.rs. */
struct board {
    unsigned long long from, until, chosen, is_witness, most_visits, visits, alterations, onset, is_loaded;
    unsigned char reached[256];
};

/* In a copy with many edits, the one that applies. */
unsigned __culprit_try_chosen;
static unsigned long long visits;

static struct board *board(void) {
    static struct board off, *mapped;
    if (mapped == NULL) {
        int saved = errno;
        const char *path = getenv("CULPRIT_TRY");
        int file = path == NULL ? -1 : open(path, O_RDWR | O_CLOEXEC);
        void *memory = mmap(NULL, sizeof off, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        if (file >= 0)
            close(file);
        mapped = memory == MAP_FAILED ? &off : memory;
        errno = saved;
    }
    return mapped;
}

/* The loader may pass over the copy of a library. */
__attribute__((constructor)) static void announce(void) {
    board()->is_loaded = 1;
}

/* Each process counts for itself and the board keeps the most, so a repeated run changes nothing. */
static unsigned long long count(unsigned long long *own, unsigned long long *most) {
    unsigned long long now = __atomic_add_fetch(own, 1, __ATOMIC_RELAXED);
    if (now > __atomic_load_n(most, __ATOMIC_RELAXED))
        __atomic_store_n(most, now, __ATOMIC_RELAXED);
    return now;
}

int __culprit_try_visit(void) {
    unsigned long long visit = count(&visits, &board()->visits);
    return board()->from <= visit && visit < board()->until;
}

/* Comes before each statement that has edits. One of those may keep a loop from ending. */
void __culprit_try_pass(int slot) {
    struct board *own = board();
    own->reached[slot] = 1;
    __culprit_try_chosen = own->chosen;
    if (count(&visits, &own->visits) > own->most_visits && own->most_visits != 0)
        _exit(1);
}

int __culprit_try_is_witness(void) {
    return board()->is_witness != 0;
}

int __culprit_try_alter(void) {
    static unsigned long long alterations;
    if (count(&alterations, &board()->alterations) == 1)
        board()->onset = visits;
    return 1;
}

/* `wanted` is 0, 1, or 2 for the opposite. */
int __culprit_try_truth(int truth, int wanted) {
    if (__culprit_try_visit() && truth != wanted && __culprit_try_alter())
        return !truth;
    return truth;
}
