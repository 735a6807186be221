#include <cstdio>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace shop {

enum class State { Open, Shut };

struct Named {
    const char *name = "till";
    virtual bool busy(int load) const { return load > 3; }
};
struct Counted { long count = 2; };

template <typename Item> struct Shelf {
    Item top;
    bool holds(const Item &item) const { return top == item; } //: null this == nullptr ; branch top == item
};

class Till : public Named, public Counted {
    int limit = 4;
    State state = State::Open;
    std::vector<int> prices{1, 2, 3};

public:
    int total(int limit, const Named *other, int &calls) {
        if (this->limit < limit) return 1; //: null this == nullptr ; bounds this->limit < limit
        if (state == State::Shut || count > 7) return 2; //: branch state == State::Shut ; bounds count > 7
        if (prices.empty()) return 3; //: branch prices.empty()
        if (prices[1] > calls) calls++; //: branch prices[1] > calls ; value calls >= N
        if (other && other->busy(1)) return 4; //: null other != nullptr ; null other == nullptr ; branch other->busy(...)
        auto over = [&, this](int n) { return n > calls && count; }; //: bounds n > calls ; null this == nullptr ; branch count != 0
        if (over(1)) return 5; //: branch over(...)
        return 0;
    }
};

bool known(const std::map<std::string, int> &stock, std::string key, std::string_view view) {
    auto found = stock.find(key); //: none
    if (found == stock.end()) return false; //: branch found == stock.end()
    if (found->second < 0) return false; //: branch found->second < 0
    if (key == "pen" || key[0] == 'x') return true; //: branch key == "pen" ; branch key[0] == 'x'
    if (key.size() > 9) return true; //: return key.size() == 0 ; bounds key.size() > 9
    return view != key; //: return !(view != key)
}

} // namespace shop

int main() {
    auto till = std::make_unique<shop::Till>(); //: none
    int calls = 0;
    if (!till) return 1; //: branch !till
    std::printf("%d", till->total(2, till.get(), calls));
    delete new shop::Counted; //: none
    std::printf("%d%d\n", shop::Shelf<int>{3}.holds(3), shop::known({{"ink", 1}}, "ink", "ink"));
}
