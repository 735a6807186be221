CFLAGS = -O2 -Wall -Wextra -Werror -MMD -MP

prog: main.o libtable.a
	$(CC) $(CFLAGS) -o $@ $^

libtable.a: table.o
	$(AR) rcs $@ $^
