#include <stdexcept>
#include <vector>

class Stock {
public:
    void add(int amount) {
        history.push_back(amount);
        level = amount; // fault: should add
    }

    int take(int amount) {
        if (amount > level)
            throw std::runtime_error("too few");
        return level -= amount;
    }

private:
    std::vector<int> history;
    int level = 0;
};
