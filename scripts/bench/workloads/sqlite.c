/* Fills, indexes, joins, groups and updates tables in memory. */
#include <stdio.h>
#include <stdlib.h>

#include "sqlite3.h"

static const char SCRIPT[] =
    "CREATE TABLE item(id INTEGER PRIMARY KEY, owner INTEGER, price REAL, name TEXT);"
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 80000)"
    " INSERT INTO item SELECT i, i * 7919 % 5003, i % 977 / 4.0, printf('item %x', i * 48271 % 65537) FROM n;"
    "CREATE INDEX by_owner ON item(owner);"
    "CREATE INDEX by_name ON item(name);"
    "SELECT count(*), sum(b.price) FROM item a JOIN item b ON a.name = b.name;"
    "SELECT owner, sum(price) FROM item GROUP BY owner ORDER BY 2 DESC, 1 LIMIT 3;"
    "SELECT count(*) FROM item WHERE name LIKE '%a%b%';"
    "UPDATE item SET owner = owner + 1 WHERE id % 3 = 0;"
    "DELETE FROM item WHERE price < 50;"
    "SELECT count(DISTINCT name) FROM item;";

static int print_row(void *unused, int count, char **values, char **names) {
    for (int i = 0; i < count; i++) printf("%s%c", values[i], i + 1 < count ? '|' : '\n');
    return 0;
}

int main(void) {
    sqlite3 *database;
    if (sqlite3_open(":memory:", &database) != SQLITE_OK) abort();
    if (sqlite3_exec(database, SCRIPT, print_row, NULL, NULL) != SQLITE_OK) abort();
    return sqlite3_close(database);
}
