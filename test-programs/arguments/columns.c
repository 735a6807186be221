/* columns [-n] [-u] [-g GAP] [-w WIDTH]: prints the words of standard input in columns.
 * The width defaults to $COLUMNS, then 80. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_WORDS = 256, MAX_LENGTH = 63, NUMBER_WIDTH = 4 };

struct options {
    int width, gap, numbered, upper;
};

struct layout {
    int cell, columns;
};

static char words[MAX_WORDS][MAX_LENGTH + 1];

static int parse_options(int argc, char **argv, struct options *options)
{
    const char *columns = getenv("COLUMNS");
    *options = (struct options){.width = columns ? atoi(columns) : 80, .gap = 2};
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "-n") == 0)
            options->numbered = 1;
        else if (strcmp(argv[i], "-u") == 0)
            options->upper = 1;
        else if (strcmp(argv[i], "-g") == 0 && i + 1 < argc)
            options->gap = atoi(argv[++i]);
        else if (strcmp(argv[i], "-w") == 0 && i + 1 < argc)
            options->width = atoi(argv[++i]);
        else
            return -1;
    }
    return options->width > 0 && options->gap > 0 && options->gap < 100 ? 0 : -1;
}

static struct layout plan(const struct options *options, int count)
{
    struct layout layout = {0};
    for (int i = 0; i < count; i++) {
        int length = (int)strlen(words[i]);
        if (length > layout.cell)
            layout.cell = length;
    }
    layout.cell += options->gap;
    int room = options->numbered ? layout.cell + NUMBER_WIDTH : layout.cell;
    layout.columns = options->width / room; /* FAULT: 0 when one cell is wider than the page */
    return layout;
}

static void print(const struct options *options, struct layout layout, int count)
{
    for (int i = 0; i < count; i++) {
        if (options->numbered)
            printf("%*d ", NUMBER_WIDTH - 1, i + 1);
        for (char *letter = words[i]; options->upper && *letter; letter++)
            *letter = (char)toupper((unsigned char)*letter);
        printf("%-*s", layout.cell, words[i]);
        if ((i + 1) % layout.columns == 0 || i + 1 == count)
            putchar('\n');
    }
}

int main(int argc, char **argv)
{
    struct options options;
    if (parse_options(argc, argv, &options) != 0) {
        fputs("usage: columns [-n] [-u] [-g GAP] [-w WIDTH]\n", stderr);
        return 2;
    }
    int count = 0;
    while (count < MAX_WORDS && scanf("%63s", words[count]) == 1)
        count++;
    print(&options, plan(&options, count), count);
    return 0;
}
