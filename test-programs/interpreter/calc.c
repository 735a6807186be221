/* A calculator language: "let NAME = EXPRESSION;", "NAME = EXPRESSION;" and "print EXPRESSION;",
 * with integer arithmetic, brackets, comments from # and the functions abs, min and max. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_VARIABLES 32
#define MOST_ARGUMENTS 4
#define DEEPEST 64

enum { END = 256, NUMBER, NAME };

struct variable {
    char name[16];
    long value;
};

struct function {
    const char *name;
    int arity;
    long (*apply)(const long *arguments);
};

struct parser {
    const char *next;
    int token, line, depth;
    long number;
    char name[16];
    struct variable variables[MOST_VARIABLES];
    int variable_count;
};

static long absolute(const long *x) { return labs(x[0]); }
static long minimum(const long *x) { return x[0] < x[1] ? x[0] : x[1]; }
static long maximum(const long *x) { return x[0] > x[1] ? x[0] : x[1]; }

static const struct function FUNCTIONS[] = {
    {"abs", 1, absolute}, {"min", 2, minimum}, {"max", 2, maximum}, {NULL, 0, NULL}};

static void fail(const struct parser *p, const char *message) {
    printf("line %d: %s\n", p->line, message);
    exit(1);
}

static void advance(struct parser *p) {
    while (isspace((unsigned char)*p->next) || *p->next == '#') {
        if (*p->next == '\n')
            p->line++;
        p->next += *p->next == '#' ? strcspn(p->next, "\n") : 1;
    }
    if (isdigit((unsigned char)*p->next)) {
        char *end;
        p->number = strtol(p->next, &end, 10) % 1000000000;
        p->next = end;
        p->token = NUMBER;
    } else if (isalpha((unsigned char)*p->next)) {
        int length = 0;
        while (isalnum((unsigned char)p->next[length]))
            length++;
        snprintf(p->name, sizeof p->name, "%.*s", length, p->next);
        p->next += length;
        p->token = NAME;
    } else {
        p->token = *p->next == '\0' ? END : (unsigned char)*p->next++;
    }
}

static int accept(struct parser *p, int token) {
    if (p->token != token)
        return 0;
    advance(p);
    return 1;
}

static void expect(struct parser *p, int token, const char *message) {
    if (!accept(p, token))
        fail(p, message);
}

static struct variable *find_variable(struct parser *p, const char *name) {
    for (int i = 0; i < p->variable_count; i++) {
        if (strcmp(p->variables[i].name, name) == 0)
            return &p->variables[i];
    }
    return NULL;
}

static long sum(struct parser *p);

static long call(struct parser *p, const char *name) {
    const struct function *function = FUNCTIONS;
    while (function->name != NULL && strcmp(function->name, name) != 0)
        function++;
    if (function->name == NULL)
        fail(p, "unknown function");
    long arguments[MOST_ARGUMENTS];
    int count = 0;
    do {
        arguments[count++] = sum(p);
    } while (count < MOST_ARGUMENTS && accept(p, ','));
    expect(p, ')', "expected )");
    if (count != function->arity)
        fail(p, "wrong number of arguments");
    return function->apply(arguments);
}

static long operand(struct parser *p) {
    char name[sizeof p->name];
    long value = p->number;
    strcpy(name, p->name);
    if (++p->depth > DEEPEST)
        fail(p, "nested too deeply");
    if (accept(p, '-')) {
        value = -operand(p);
    } else if (accept(p, '(')) {
        value = sum(p);
        expect(p, ')', "expected )");
    } else if (!accept(p, NUMBER)) {
        expect(p, NAME, "expected a value");
        const struct variable *variable = find_variable(p, name);
        if (accept(p, '('))
            value = call(p, name);
        else if (variable != NULL)
            value = variable->value;
        else
            fail(p, "unknown variable");
    }
    p->depth--;
    return value;
}

static long product(struct parser *p) {
    long value = operand(p);
    while (p->token == '*' || p->token == '/') {
        int operation = p->token;
        advance(p);
        long right = operand(p);
        if (operation == '/' && right == 0)
            fail(p, "division by zero");
        value = operation == '*' ? value * right % 1000000000 : value / right;
    }
    return value;
}

static long sum(struct parser *p) {
    long value = product(p);
    while (p->token == '+' || p->token == '-') {
        int sign = p->token == '+' ? 1 : -1;
        advance(p);
        value = (value + sign * product(p)) % 1000000000;
    }
    return value;
}

static struct variable *declare(struct parser *p, const char *name) {
    struct variable *variable = find_variable(p, name);
    if (variable == NULL) {
        if (p->variable_count == MOST_VARIABLES)
            fail(p, "too many variables");
        variable = &p->variables[p->variable_count++];
        strcpy(variable->name, name);
    }
    return variable;
}

static void assign(struct parser *p, struct variable *target) {
    expect(p, '=', "expected =");
    long value = sum(p);
    target->value = value;
}

static void statement(struct parser *p) {
    char word[sizeof p->name];
    strcpy(word, p->name);
    expect(p, NAME, "expected a statement");
    if (strcmp(word, "print") == 0) {
        printf("%ld\n", sum(p));
    } else if (strcmp(word, "let") == 0) {
        strcpy(word, p->name);
        expect(p, NAME, "expected a name");
        assign(p, declare(p, word));
    } else {
        struct variable *target = find_variable(p, word);
        assign(p, target);
    }
    expect(p, ';', "expected ;");
}

int main(int argc, char **argv) {
    static char text[65536];
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (file == NULL) {
        fputs("usage: calc SCRIPT\n", stderr);
        return 2;
    }
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    struct parser parser = {.next = text, .line = 1};
    advance(&parser);
    while (parser.token != END)
        statement(&parser);
    return 0;
}
