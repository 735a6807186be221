/* The handler needs a stack of its own. One line holds the function, as any part may fault. */
// run: signal 11 stack-overflow

static int descend(volatile char *above) { volatile char frame[200]; return *frame = above ? descend(frame) + *above : 0; } /* crash */

int main(int argc, char **argv) {
    if (argc == 1) /* reached 1 */
        return descend(*argv);
}
