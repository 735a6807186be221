/* Replays "put KEY VALUE", "get KEY" and "drop KEY" against a small least-recently-added cache. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CAPACITY 6

struct entry {
    int key;
    char value[32];
    struct entry *newer;
};

struct cache {
    struct entry *oldest;
    struct entry *last_hit;
    int size, hits, misses;
};

static struct entry **link_to(struct cache *cache, int key) {
    struct entry **link = &cache->oldest;
    while (*link != NULL && (*link)->key != key)
        link = &(*link)->newer;
    return link;
}

static struct entry *get(struct cache *cache, int key) {
    struct entry *entry = cache->last_hit;
    if (entry == NULL || entry->key != key)
        entry = *link_to(cache, key);
    if (entry == NULL) {
        cache->misses++;
        return NULL;
    }
    cache->hits++;
    cache->last_hit = entry;
    return entry;
}

static void drop(struct cache *cache, int key) {
    struct entry **link = link_to(cache, key);
    struct entry *entry = *link;
    if (entry == NULL)
        return;
    if (cache->last_hit == entry)
        cache->last_hit = NULL;
    *link = entry->newer;
    cache->size--;
    free(entry);
}

static void evict(struct cache *cache) {
    struct entry *victim = cache->oldest;
    printf("evicting %d\n", victim->key);
    cache->oldest = victim->newer;
    cache->size--;
    free(victim);
}

static void put(struct cache *cache, int key, const char *value) {
    struct entry *entry = *link_to(cache, key);
    if (entry == NULL) {
        if (cache->size == CAPACITY)
            evict(cache);
        entry = calloc(1, sizeof *entry);
        if (entry == NULL)
            exit(2);
        entry->key = key;
        *link_to(cache, key) = entry;
        cache->size++;
    }
    snprintf(entry->value, sizeof entry->value, "%s", value);
}

static void replay(struct cache *cache, const char *line) {
    char value[32];
    int key;
    if (sscanf(line, "put %6d %31s", &key, value) == 2) {
        put(cache, key, value);
    } else if (sscanf(line, "get %6d", &key) == 1) {
        const struct entry *entry = get(cache, key);
        printf("%d: %s\n", key, entry ? entry->value : "(none)");
    } else if (sscanf(line, "drop %6d", &key) == 1) {
        drop(cache, key);
    } else {
        puts("bad request");
    }
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (file == NULL) {
        fputs("usage: cache REQUESTS\n", stderr);
        return 2;
    }
    struct cache cache = {0};
    char line[128];
    while (fgets(line, sizeof line, file))
        replay(&cache, line);
    fclose(file);
    printf("%d hits, %d misses\n", cache.hits, cache.misses);
    while (cache.oldest != NULL)
        drop(&cache, cache.oldest->key);
    return 0;
}
