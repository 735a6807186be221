// Each function is wrong on the line that is marked.
#include <string>
#include <vector>

namespace text {

struct Span {
    int start, length;
};

inline Span first_word(const char *line) {
    Span span{0, 0};
    while (line[span.start] == ' ')
        span.start += 2; // fault
    while (line[span.start + span.length] > ' ')
        span.length++;
    return span;
}

inline std::string shout(const std::string &word) {
    std::string loud;
    for (size_t at = 0; at < word.size(); at++) {
        char letter = word[at];
        if (letter >= 'a' && letter < 'z') // fault
            letter -= 32;
        loud += letter;
    }
    return loud;
}

inline std::vector<int> commas(const char *line) {
    std::vector<int> places;
    for (int at = 1; line[at]; at++) // fault
        if (line[at] == ',')
            places.push_back(at);
    return places;
}

}
