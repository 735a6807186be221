/* C++'s library starts this thread. */
// flags: --driver-mode=g++ -Wno-deprecated -O1
// run: signal 11 stack-overflow

#include <thread>

static int descend(volatile char *above) { volatile char frame[64] = {*above}; return descend(frame) + *frame; } /* crash */

int main(int argc, char **argv) {
    std::thread(descend, *argv).join();
}
