/* Counts the fields of one line of comma-separated values. A field may be in double quotes, inside
 * which a backslash escapes a quote. */
#include <stdio.h>
#include <string.h>

static size_t skip_quoted(const char *line, size_t length, size_t at) {
    while (at < length && line[at] != '"') {
        if (line[at] == '\\') {
            if (line[at + 1] == '"') /* fault: any other escape is not stepped over */
                at += 2;
            continue;
        }
        at++;
    }
    return at;
}

int main(void) {
    char line[256] = "";
    if (!fgets(line, sizeof line, stdin))
        return 0;
    size_t length = strlen(line);
    int fields = 1;
    for (size_t at = 0; at < length; at++) {
        if (line[at] == '"')
            at = skip_quoted(line, length, at + 1);
        else if (line[at] == ',')
            fields++;
    }
    printf("%d fields\n", fields);
    return 0;
}
