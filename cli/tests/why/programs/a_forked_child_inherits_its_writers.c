// summary: the divisor `share` is 0
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

volatile int share;

int main(void) {
    int go[2];
    pipe(go);
    share = 0; /* VALUE: `share` becomes 0 */
    if (fork() == 0) {
        read(go[0], &(char){0}, 1);
        printf("%d\n", 10 / share); /* FAILURE */
        return 0;
    }
    share = 0; /* NEVER */
    write(go[1], "!", 1);
    wait(NULL);
}
