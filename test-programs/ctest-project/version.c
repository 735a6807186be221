#include "version.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

int version_parse(const char *text, struct version *version)
{
    memset(version, 0, sizeof *version);
    if (*text == 'v')
        text++;
    for (;;) {
        char *end;
        if (!isdigit((unsigned char)*text))
            return -1;
        long part = strtol(text, &end, 10);
        if (version->count <= MAX_PARTS) /* FAULT: a fifth part lands in the tag */
            version->parts[version->count++] = part;
        text = end;
        if (*text != '.')
            break;
        text++;
    }
    if (*text == '-')
        version->tag = text + 1;
    else if (*text != '\0')
        return -1;
    return 0;
}

/* A release comes after its candidates. */
static int compare_tags(const char *a, const char *b)
{
    return strcmp(a ? a : "~", b ? b : "~");
}

int version_compare(const struct version *a, const struct version *b)
{
    int by_tag = compare_tags(a->tag, b->tag);
    for (int i = 0; i < MAX_PARTS; i++) {
        if (a->parts[i] != b->parts[i])
            return a->parts[i] < b->parts[i] ? -1 : 1;
    }
    return by_tag;
}
