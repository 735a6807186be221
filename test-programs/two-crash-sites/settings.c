/* Reads "KEY=VALUE" settings, and prints them for a shell or, after "[json]", as JSON. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_SETTINGS 64

struct setting {
    char *key;
    char *value;
};

struct settings {
    struct setting list[MOST_SETTINGS];
    int count;
    int as_json;
};

static char *trim(char *text) {
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

static char *copy(const char *text) {
    char *duplicate = strdup(text);
    if (duplicate == NULL)
        exit(2);
    return duplicate;
}

static char *unquote(char *text) {
    if (text[0] != '"')
        return copy(text);
    char *close = strchr(text + 1, '"');
    if (close == NULL)
        return NULL;
    *close = '\0';
    return copy(text + 1);
}

static void read_line(struct settings *settings, char *line) {
    line = trim(line);
    if (line[0] == '\0' || line[0] == '#')
        return;
    if (strcmp(line, "[json]") == 0) {
        settings->as_json = 1;
        return;
    }
    char *equals = strchr(line, '=');
    if (equals == NULL || settings->count == MOST_SETTINGS) {
        fprintf(stderr, "ignored: %s\n", line);
        return;
    }
    *equals = '\0';
    struct setting *setting = &settings->list[settings->count++];
    setting->key = copy(trim(line));
    setting->value = unquote(trim(equals + 1));
}

static void print_for_shell(const struct setting *setting) {
    for (const char *letter = setting->key; *letter; letter++)
        putchar(isalnum((unsigned char)*letter) ? toupper((unsigned char)*letter) : '_');
    fputs("='", stdout);
    for (const char *letter = setting->value; *letter; letter++) {
        if (*letter == '\'')
            fputs("'\\''", stdout);
        else
            putchar(*letter);
    }
    puts("'");
}

static void print_as_json(const struct setting *setting, int is_last) {
    size_t digits = strspn(setting->value, "0123456789");
    const char *quote = digits > 0 && setting->value[digits] == '\0' ? "" : "\"";
    printf("  \"%s\": %s%s%s%s\n", setting->key, quote, setting->value, quote, is_last ? "" : ",");
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (file == NULL) {
        fputs("usage: settings FILE\n", stderr);
        return 2;
    }
    static struct settings settings;
    char line[256];
    while (fgets(line, sizeof line, file))
        read_line(&settings, line);
    fclose(file);

    if (settings.as_json) {
        puts("{");
        for (int i = 0; i < settings.count; i++)
            print_as_json(&settings.list[i], i + 1 == settings.count);
        puts("}");
    } else {
        for (int i = 0; i < settings.count; i++)
            print_for_shell(&settings.list[i]);
    }
    return 0;
}
