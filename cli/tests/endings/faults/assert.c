/* A failed assertion is placed at its own line. */
// run: signal 6 SIGABRT

#include <assert.h>

int main(int argc, char **argv) {
    assert(argc == 2); /* crash */
}
