AC_INIT([table], [1])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
AC_PROG_CXX
LT_INIT([disable-static])
AC_RUN_IFELSE([AC_LANG_PROGRAM([], [if (sizeof(int) > 1) __builtin_trap();])],
  [AC_MSG_ERROR([a probe that crashes has passed])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
