/* Runs a mix of calls, tables, strings and arithmetic, in argv[1] threads with a state each. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "lauxlib.h"
#include "lualib.h"

#define MAX_THREADS 8

static const char SCRIPT[] =
    "local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end\n"
    "local function tree(d) if d == 0 then return {} end return {tree(d - 1), tree(d - 1)} end\n"
    "local function count(t) return t[1] and 1 + count(t[1]) + count(t[2]) or 1 end\n"
    "local sum = fib(30)\n"
    "for _ = 1, 12 do sum = sum + count(tree(13)) end\n"
    "local numbers, seed = {}, 1\n"
    "for i = 1, 100000 do seed = (seed * 48271) % 2147483647; numbers[i] = seed end\n"
    "table.sort(numbers)\n"
    "local words, seen = {}, {}\n"
    "for i = 1, #numbers do words[i] = string.format('w%x', numbers[i] % 5000) end\n"
    "for word in table.concat(words, ' '):gmatch('%w+') do seen[word] = (seen[word] or 0) + 1 end\n"
    "for word, times in pairs(seen) do sum = sum + #word * times end\n"
    "local x = 0.5\n"
    "for i = 1, 3000000 do x = 3.7 * x * (1 - x); if x > 0.9 then sum = sum + 1 end end\n"
    "return sum\n";

static void *run(void *unused) {
    lua_State *state = luaL_newstate();
    luaL_requiref(state, LUA_GNAME, luaopen_base, 1);
    luaL_requiref(state, LUA_TABLIBNAME, luaopen_table, 1);
    luaL_requiref(state, LUA_STRLIBNAME, luaopen_string, 1);
    if (luaL_dostring(state, SCRIPT) != LUA_OK) abort();
    puts(lua_tostring(state, -1));
    lua_close(state);
    return unused;
}

int main(int argc, char **argv) {
    pthread_t threads[MAX_THREADS];
    int count = argc > 1 ? atoi(argv[1]) : 1;
    if (count < 1 || count > MAX_THREADS) return 2;
    for (int i = 1; i < count; i++)
        if (pthread_create(&threads[i], NULL, run, NULL) != 0) abort();
    run(NULL);
    for (int i = 1; i < count; i++) pthread_join(threads[i], NULL);
    return 0;
}
