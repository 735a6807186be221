/* Prints the settings of a file whose lines read "name=value". A line with no value is ignored. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int print_setting(const char *line) {
    char *name = strdup(line);
    char *value = strchr(name, '=');
    if (value == NULL) /* fault: `name` is not freed */
        return 0;
    *value++ = '\0';
    printf("%s is %s", name, value);
    free(name);
    return 1;
}

int main(void) {
    char line[256];
    int count = 0;
    while (fgets(line, sizeof line, stdin))
        count += print_setting(line);
    printf("%d settings\n", count);
    return 0;
}
