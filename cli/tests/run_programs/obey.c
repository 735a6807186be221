/* Does what its input says: the file in argv[1], or else standard input. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void crash(volatile int *nowhere)
{
    *nowhere = 1;
}

static void hang(void)
{
    for (;;)
        pause();
}

/* Leaves a child that never ends, and its id in a file. */
static void leave_child(const char *path)
{
    pid_t child = fork();
    if (child == 0)
        hang();
    FILE *file = fopen(path, "w");
    fprintf(file, "%d\n", child);
    fclose(file);
}

static void copy_out(const char *path)
{
    FILE *file = fopen(path, "r");
    for (int byte; (byte = getc(file)) != EOF;)
        putchar(byte);
    fclose(file);
}

int main(int argc, char **argv)
{
    FILE *input = argc > 1 ? fopen(argv[1], "r") : stdin;
    char verb[32], word[256];
    while (fscanf(input, "%31s %255s", verb, word) == 2) {
        if (!strcmp(verb, "say"))
            puts(word);
        else if (!strcmp(verb, "name"))
            puts(argv[argc - 1]);
        else if (!strcmp(verb, "env"))
            puts(getenv(word) ? getenv(word) : "unset");
        else if (!strcmp(verb, "read"))
            copy_out(word);
        else if (!strcmp(verb, "write"))
            fclose(fopen(word, "w"));
        else if (!strcmp(verb, "absent") && access(word, F_OK) == 0)
            abort();
        else if (!strcmp(verb, "exit"))
            exit(atoi(word));
        else if (!strcmp(verb, "raise"))
            raise(atoi(word));
        else if (!strcmp(verb, "crash"))
            crash(NULL);
        else if (!strcmp(verb, "hang"))
            hang();
        else if (!strcmp(verb, "child"))
            leave_child(word);
        else if (!strcmp(verb, "flood"))
            while (puts(word) != EOF)
                fputs(word, stderr);
        else if (!strcmp(verb, "hog"))
            for (int megabytes = atoi(word); megabytes > 0; megabytes--)
                memset(malloc(1 << 20), 1, 1 << 20);
        else if (!strcmp(verb, "overflow"))
            strcpy(malloc(4), word);
    }
    return 0;
}
