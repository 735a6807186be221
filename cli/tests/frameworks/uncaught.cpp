#include "stock.h"

int main() {
    Stock stock;
    stock.add(5);
    stock.add(3);
    return stock.take(8);
}
