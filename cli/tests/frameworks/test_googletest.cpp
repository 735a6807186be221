#include <gtest/gtest.h>

#include "text.h"

TEST(Text, Usual) {
    EXPECT_EQ(text::first_word("  ab").length, 2);
    EXPECT_EQ(text::shout("ab!"), "AB!");
    EXPECT_EQ(text::commas("a,b").size(), 1u);
}

TEST(Text, Local) {
    std::string unrelated = text::shout("a");
    text::Span span = text::first_word(" ab");
    EXPECT_EQ(span.start, 1);
}

TEST(Text, String) {
    EXPECT_EQ(text::shout("lazy"), "LAZY");
}

TEST(Text, Vector) {
    auto places = text::commas(",a,b");
    EXPECT_EQ(places.size(), 2u);
}

TEST(Text, DISABLED_Never) {
    FAIL();
}
