lib_LTLIBRARIES = libtable.la
libtable_la_SOURCES = table.c
libtable_la_LDFLAGS = -no-undefined
# Has libtool link the library as C++, which it does with -nostdlib.
nodist_EXTRA_libtable_la_SOURCES = unused.cpp

bin_PROGRAMS = prog
prog_SOURCES = main.c
prog_LDADD = libtable.la
