/* Prints each line of a file with its words classified: number, name, quoted or other. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_TOKENS 40

enum kind { NUMBER, NAME, QUOTED, COMMENT, OTHER };

struct token {
    enum kind kind;
    char text[32];
};

struct buffer {
    struct token *tokens[MOST_TOKENS + 1];
    int len;
};

static const char *const KIND_NAMES[] = {"number", "name", "quoted", "comment", "other"};
static int totals[OTHER + 1];

static enum kind classify(const char *word) {
    if (isdigit((unsigned char)word[0]))
        return NUMBER;
    if (isalpha((unsigned char)word[0]) || word[0] == '_')
        return NAME;
    if (word[0] == '"')
        return QUOTED;
    return word[0] == '#' ? COMMENT : OTHER;
}

static int emit(const struct token *token, int column);

/* Returns how many tokens come before the end of the statement. */
static int parse(const struct buffer *buf) {
    int column = 0;
    int i;
    for (i = 0; i <= buf->len; i++) {
        column = emit(buf->tokens[i], column);
        if (column < 0)
            break;
    }
    putchar('\n');
    return i;
}

static int ends_statement(enum kind kind, const char *text) {
    return kind == COMMENT || strcmp(text, ";") == 0;
}

/* Returns the next free column, or -1 once the statement is over. */
static int emit(const struct token *token, int column) {
    if (column > 60) {
        fputs("\n    ", stdout);
        column = 4;
    }

    enum kind kind = token->kind;
    totals[kind]++;
    if (ends_statement(kind, token->text))
        return -1;
    return column + printf("%s(%s) ", KIND_NAMES[kind], token->text);
}

static void split(char *line, struct buffer *buf) {
    for (char *word = strtok(line, " \t\r\n"); word; word = strtok(NULL, " \t\r\n")) {
        if (buf->len == MOST_TOKENS)
            break;
        struct token *token = malloc(sizeof *token);
        if (token == NULL)
            exit(2);
        token->kind = classify(word);
        snprintf(token->text, sizeof token->text, "%s", word);
        buf->tokens[buf->len++] = token;
    }
}

static void clear(struct buffer *buf) {
    while (buf->len > 0) {
        buf->len--;
        free(buf->tokens[buf->len]);
        buf->tokens[buf->len] = NULL;
    }
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (file == NULL) {
        fputs("usage: parser FILE\n", stderr);
        return 2;
    }
    struct buffer buf = {0};
    char line[512];
    int longest = 0;
    while (fgets(line, sizeof line, file)) {
        split(line, &buf);
        if (buf.len == 0)
            continue;
        int length = parse(&buf);
        if (length > longest)
            longest = length;
        clear(&buf);
    }
    fclose(file);
    for (int kind = NUMBER; kind <= OTHER; kind++)
        printf("%s: %d\n", KIND_NAMES[kind], totals[kind]);
    printf("longest statement: %d\n", longest);
    return 0;
}
