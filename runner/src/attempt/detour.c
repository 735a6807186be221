/* Preloaded when a script or CTest starts the program. It puts the changed copy in its place, before
 * any other code runs, even the C library's own start-up. */
#include <limits.h>
#include <unistd.h>

/* Names a folder in which each copy lies under its original's absolute path. */
static const char VARIABLE[] = "CULPRIT_TRY_COPIES=";

static const char *value_of(const char *entry) {
    for (const char *name = VARIABLE; *name != '\0'; name++)
        if (*entry++ != *name)
            return NULL;
    return entry;
}

__attribute__((constructor)) static void detour(int count, char **arguments, char **environment) {
    for (char **entry = environment; *entry != NULL; entry++) {
        const char *folder = value_of(*entry);
        if (folder == NULL)
            continue;
        char path[2 * PATH_MAX];
        size_t length = 0;
        while (*folder != '\0' && length < PATH_MAX)
            path[length++] = *folder++;
        ssize_t rest = readlink("/proc/self/exe", path + length, PATH_MAX - 1);
        if (rest > 0) {
            path[length + rest] = '\0';
            /* It fails for every program that has no copy. */
            execve(path, arguments, environment);
        }
    }
}
