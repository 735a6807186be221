/* A catalogue on loopback. It prints its port, and answers one line with one line:
 *
 *   ITEM shelf position   the item there
 *   FIND word             how many items have that name
 *   COUNT shelf           how many items the shelf holds
 *   QUIT                  stops the server */
#include <arpa/inet.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <culprit.h>

#define SHELVES 16
#define SHELF_ROOM 64

struct item {
    const char *name;
    int cents;
};

struct shelf {
    struct item *items[SHELF_ROOM];
    int count;
};

static struct shelf shelves[SHELVES];

static void stock(void) {
    static const char *const NAMES[] = {"bolt", "hinge", "nail", "rivet", "screw", "washer"};
    for (int number = 0; number < SHELVES; number++) {
        struct shelf *shelf = &shelves[number];
        for (; shelf->count < 10 + 3 * number; shelf->count++) {
            struct item *item = shelf->items[shelf->count] = malloc(sizeof *item);
            *item = (struct item){NAMES[(number + shelf->count) % 6], 15 * shelf->count + number};
        }
    }
}

static void describe(FILE *out, const struct item *item) {
    if (item->cents >= 100)
        fprintf(out, "%s at $%d.%02d\n", item->name, item->cents / 100, item->cents % 100);
    else
        fprintf(out, "%s at %d cents\n", item->name, item->cents);
}

static void find(FILE *out, const char *word) {
    int found = 0;
    for (int number = 0; number < SHELVES; number++)
        for (int position = 0; position < shelves[number].count; position++)
            found += strcmp(shelves[number].items[position]->name, word) == 0;
    fprintf(out, "%d found\n", found);
}

static const struct shelf *shelf_numbered(int number) {
    return number >= 0 && number < SHELVES ? &shelves[number] : NULL;
}

static void show(FILE *out, const struct shelf *shelf, int position) {
    if (shelf == NULL || position < 0) {
        fputs("no such place\n", out);
        return;
    }
    if (position > shelf->count) { /* fault: should be >= */
        fputs("nothing there\n", out);
        return;
    }
    fprintf(out, "%d of %d: ", position + 1, shelf->count);
    describe(out, shelf->items[position]);
}

static void answer(FILE *out, const char *request) {
    int number, position;
    char word[32];
    if (sscanf(request, "ITEM %d %d", &number, &position) == 2)
        show(out, shelf_numbered(number), position);
    else if (sscanf(request, "FIND %31s", word) == 1)
        find(out, word);
    else if (sscanf(request, "COUNT %d", &number) == 1 && shelf_numbered(number))
        fprintf(out, "%d items\n", shelves[number].count);
    else
        fputs("not understood\n", out);
}

static void *serve(void *connection) {
    FILE *in = fdopen((intptr_t)connection, "r"), *out = fdopen(dup(fileno(in)), "w");
    char request[128];
    while (fgets(request, sizeof request, in)) {
        request[strcspn(request, "\r\n")] = '\0';
        if (strcmp(request, "QUIT") == 0)
            exit(0);
        culprit_begin(request);
        answer(out, request);
        culprit_end(0);
        fflush(out);
    }
    fclose(in);
    fclose(out);
    return NULL;
}

int main(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, length) != 0 || listen(listener, 16) != 0) {
        perror("catalogue");
        return 1;
    }
    stock();
    getsockname(listener, (struct sockaddr *)&address, &length);
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    for (intptr_t connection; (connection = accept(listener, NULL, NULL)) >= 0;) {
        pthread_t thread;
        pthread_create(&thread, NULL, serve, (void *)connection);
        pthread_detach(thread);
    }
    return 1;
}
