/* The same pseudo-random words on every machine, some far commoner than others. */
#include <stddef.h>

enum { MAX_WORD = 12 };

static unsigned next_number(void) {
    static unsigned long long state = 1;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (unsigned)(state >> 33);
}

/* Writes a word and a zero, and returns the word's length. */
static size_t next_word(char word[MAX_WORD]) {
    unsigned number = next_number();
    unsigned letters = ((number >> 4) % (2u << number % 12) + 1) * 2654435761u;
    size_t length = 2 + letters % 7;
    for (size_t i = 0; i < length; i++, letters /= 11) word[i] = (char)('a' + letters % 26);
    word[length] = 0;
    return length;
}
