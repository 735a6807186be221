/* Does what the first word of its input says, with the rest. */
#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* With port 0, to a listener of its own. */
static int can_connect(int port)
{
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    if (port == 0) {
        int listener = socket(AF_INET, SOCK_STREAM, 0);
        if (bind(listener, (void *)&address, length) || listen(listener, 1))
            return 0;
        getsockname(listener, (void *)&address, &length);
    }
    return connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&address, length) == 0;
}

/* Each leaves its group and its parent, and ends by itself in two minutes. */
static void leave_daemons(int count)
{
    int ready[2];
    pipe(ready);
    for (char byte; count > 0; count--) {
        if (fork() == 0) {
            setsid();
            write(ready[1], "", 1);
            sleep(120);
            _exit(0);
        }
        read(ready[0], &byte, 1);
    }
}

int main(void)
{
    char verb[32] = "", rest[1024] = "";
    scanf("%31s %1023[^\n]", verb, rest);
    struct rlimit core;
    if (!strcmp(verb, "shell"))
        return system(rest) != 0;
    if (!strcmp(verb, "connect"))
        return !can_connect(atoi(rest));
    if (!strcmp(verb, "signal"))
        return kill(atoi(rest), SIGKILL) != 0;
    if (!strcmp(verb, "core"))
        return getrlimit(RLIMIT_CORE, &core) || core.rlim_cur != (core.rlim_max > 0);
    if (!strcmp(verb, "overflow"))
        strcpy(malloc(2), rest);
    if (!strcmp(verb, "daemons") || !strcmp(verb, "linger"))
        leave_daemons(atoi(rest));
    if (!strcmp(verb, "linger"))
        sleep(120);
    if (!strcmp(verb, "crash-online") && can_connect(atoi(rest)))
        abort();
    return 0;
}
