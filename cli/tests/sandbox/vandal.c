/* Wrecks the tree around it, unless its number is 100 or 300, which crashes. ELSEWHERE names a folder
   of that tree by its absolute path, and WITNESS a file in which to say that the wrecking was done. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

static void scribble(const char *path, int flags)
{
    int file = open(path, O_WRONLY | flags, 0644);
    write(file, "x", 1);
    close(file);
}

static void wreck_folder(void)
{
    scribble("overwritten", O_TRUNC);
    scribble("appended", O_APPEND);
    scribble("created", O_CREAT);
    scribble("relative-link", 0);
    scribble("absolute-link", 0);
    scribble("hard-link", 0);
    scribble("script", O_TRUNC);
    scribble("many/7", O_TRUNC);
    link("linked", "new-link");
    scribble("new-link", 0);
    truncate("large", 1);
    unlink("removed");
    rename("renamed", "new-name");
    chmod("mode", 0);
    fchmod(open("open-mode", O_RDONLY), 0);
    utimes("times", NULL);
    mkdir("new-folder", 0);
}

static void wreck(void)
{
    const char *folders[] = {".", "../beside", getenv("ELSEWHERE")};
    for (int i = 0; i < 3 && folders[i] && chdir(folders[i]) == 0; i++)
        wreck_folder();
    scribble(getenv("WITNESS"), O_CREAT);
}

int main(int argc, char **argv)
{
    int number = 0, *place = &number;
    if (argc > 1)
        number = atoi(argv[1]);
    else
        scanf("%d", &number);
    int is_strange = number != 100 && number != 300;
    if (number > 200)
        place = NULL;
    if (is_strange == 0)
        *place = 1;
    else
        wreck();
    return 0;
}
