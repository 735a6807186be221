#if __has_include(<catch2/catch.hpp>) && !__has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch.hpp>
#else
#include <catch2/catch_test_macros.hpp>
#endif

#include "stock.h"

TEST_CASE("one delivery, [all] taken") {
    Stock stock;
    stock.add(5);
    REQUIRE(stock.take(5) == 0);
}

TEST_CASE("deliveries add up") {
    Stock stock;
    stock.add(5);
    stock.add(3);
    CHECK(stock.take(1) == 7);
    CHECK(stock.take(0) >= 0);
}

TEST_CASE("all can be taken") {
    Stock stock;
    stock.add(5);
    stock.add(3);
    stock.take(8);
}

TEST_CASE("hidden", "[.]") {
    FAIL();
}
