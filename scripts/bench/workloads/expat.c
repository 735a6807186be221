/* Parses a document with namespaces, attributes and entities, many times over. */
#include <stdio.h>
#include <stdlib.h>

#include "expat.h"
#include "words.h"

enum { SIZE = 1 << 20, LONGEST_ITEM = 256, PARSES = 30 };

static char document[SIZE + LONGEST_ITEM];
static unsigned long events;

static void on_start(void *unused, const char *name, const char **attributes) { events++; }

static void on_text(void *unused, const char *text, int size) { events += (unsigned)size; }

int main(void) {
    int used = sprintf(document, "<list xmlns='urn:list' xmlns:x='urn:x'>\n");
    while (used < SIZE) {
        char word[4][MAX_WORD];
        for (int i = 0; i < 4; i++) next_word(word[i]);
        used += sprintf(document + used, "<item id='%u' x:kind=\"%s\"><%s>%s &amp; %s</%s></item>\n",
                        next_number(), word[0], word[1], word[2], word[3], word[1]);
    }
    used += sprintf(document + used, "</list>");
    for (int i = 0; i < PARSES; i++) {
        XML_Parser parser = XML_ParserCreateNS(NULL, '|');
        XML_SetHashSalt(parser, 1);
        XML_SetStartElementHandler(parser, on_start);
        XML_SetCharacterDataHandler(parser, on_text);
        if (XML_Parse(parser, document, used, 1) != XML_STATUS_OK) abort();
        XML_ParserFree(parser);
    }
    printf("%lu\n", events);
    return 0;
}
