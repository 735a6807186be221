/* Summarises the table of numbers on standard input. Given a column's number, counted from 1,
 * it also draws a histogram of that column. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_ROWS 200
#define MOST_COLUMNS 8
#define BINS 5

struct table {
    int cells[MOST_ROWS][MOST_COLUMNS];
    int rows, columns;
};

static int read_row(char *line, int *cells) {
    int count = 0;
    for (char *field = strtok(line, " ,\r\n"); field; field = strtok(NULL, " ,\r\n")) {
        if (count < MOST_COLUMNS)
            cells[count++] = atoi(field) % 100000;
    }
    return count;
}

static void read_table(struct table *table) {
    char line[256];
    while (table->rows < MOST_ROWS && fgets(line, sizeof line, stdin)) {
        int count = read_row(line, table->cells[table->rows]);
        if (count == 0)
            continue;
        if (count > table->columns)
            table->columns = count;
        table->rows++;
    }
}

static void find_range(const struct table *table, int column, int *least, int *greatest) {
    *least = *greatest = table->cells[0][column];
    for (int row = 1; row < table->rows; row++) {
        int value = table->cells[row][column];
        if (value < *least)
            *least = value;
        if (value > *greatest)
            *greatest = value;
    }
}

static void print_summary(const struct table *table) {
    for (int column = 0; column < table->columns; column++) {
        long sum = 0;
        for (int row = 0; row < table->rows; row++)
            sum += table->cells[row][column];
        printf("column %d: sum %ld, mean %ld\n", column + 1, sum, sum / table->rows);
    }
}

static void print_bar(int from, int count) {
    printf("%6d ", from);
    while (count-- > 0)
        putchar('#');
    putchar('\n');
}

static void print_histogram(const struct table *table, int column) {
    int counts[BINS] = {0};
    int least, greatest;
    find_range(table, column, &least, &greatest);
    int width = (greatest - least) / BINS;
    for (int row = 0; row < table->rows; row++) {
        int bin = (table->cells[row][column] - least) / width;
        counts[bin < BINS ? bin : BINS - 1]++;
    }
    for (int bin = 0; bin < BINS; bin++)
        print_bar(least + bin * width, counts[bin]);
}

static int parse_column(const char *text, const struct table *table) {
    char *end;
    long number = strtol(text, &end, 10);
    if (*end != '\0' || number < 1 || number > table->columns)
        return -1;
    return number - 1;
}

int main(int argc, char **argv) {
    static struct table table;
    read_table(&table);
    if (table.rows == 0) {
        puts("no rows");
        return 1;
    }
    print_summary(&table);
    if (argc > 1) {
        int column = parse_column(argv[1], &table);
        if (column < 0) {
            printf("no column %s\n", argv[1]);
            return 1;
        }
        print_histogram(&table, column);
    }
    return 0;
}
