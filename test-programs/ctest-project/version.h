/* Version numbers such as 1.2.3 and 2.0-rc1. */
#ifndef VERSION_H
#define VERSION_H

#define MAX_PARTS 4

struct version {
    int count;
    long parts[MAX_PARTS];
    const char *tag; /* What follows the hyphen, or NULL for a release. */
};

/* Returns 0, or -1 if the text is no version. Parts past MAX_PARTS are ignored. */
int version_parse(const char *text, struct version *version);
int version_compare(const struct version *a, const struct version *b);

#endif
