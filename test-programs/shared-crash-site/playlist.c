/* A music player's queue. Commands: "add TITLE SECONDS", "play TITLE", "back", "next", "list". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct track {
    char title[24];
    int seconds;
    struct track *previous, *next;
};

struct player {
    struct track *first, *last, *current;
    int seconds_played;
};

static void start(struct player *player, struct track *track) {
    player->seconds_played += track->seconds;
    player->current = track;
    printf("playing %s\n", track->title);
}

static void add(struct player *player, const char *title, int seconds) {
    struct track *track = calloc(1, sizeof *track);
    if (track == NULL)
        exit(2);
    snprintf(track->title, sizeof track->title, "%s", title);
    track->seconds = seconds;
    track->previous = player->last;
    if (player->last != NULL)
        player->last->next = track;
    else
        player->first = track;
    player->last = track;
}

static struct track *search(const struct player *player, const char *title) {
    struct track *track = player->first;
    while (track != NULL && strcmp(track->title, title) != 0)
        track = track->next;
    return track;
}

static void play(struct player *player, const char *title) {
    struct track *wanted = search(player, title);
    start(player, wanted);
}

static void skip_forward(struct player *player) {
    struct track *following = player->current ? player->current->next : NULL;
    if (following == NULL)
        following = player->first;
    if (following == NULL) {
        puts("the queue is empty");
        return;
    }
    start(player, following);
}

static void skip_back(struct player *player) {
    if (player->current == NULL) {
        puts("nothing is playing");
        return;
    }
    struct track *earlier = player->current->previous;
    start(player, earlier);
}

static void list(const struct player *player) {
    for (const struct track *track = player->first; track; track = track->next) {
        char marker = track == player->current ? '>' : ' ';
        printf("%c %-24s %d:%02d\n", marker, track->title, track->seconds / 60, track->seconds % 60);
    }
}

static void obey(struct player *player, const char *line) {
    char title[24];
    int seconds;
    if (sscanf(line, "add %23s %4d", title, &seconds) == 2)
        add(player, title, seconds);
    else if (sscanf(line, "play %23s", title) == 1)
        play(player, title);
    else if (strncmp(line, "back", 4) == 0)
        skip_back(player);
    else if (strncmp(line, "next", 4) == 0)
        skip_forward(player);
    else if (strncmp(line, "list", 4) == 0)
        list(player);
    else
        puts("bad command");
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (file == NULL) {
        fputs("usage: playlist COMMANDS\n", stderr);
        return 2;
    }
    static struct player player;
    char line[128];
    while (fgets(line, sizeof line, file))
        obey(&player, line);
    fclose(file);
    printf("played for %d seconds\n", player.seconds_played);
    return 0;
}
