cmake_minimum_required(VERSION 3.16)
project(table C CXX)

include(CheckCCompilerFlag)
check_c_compiler_flag(-Werror HAS_WERROR)
check_c_compiler_flag(-Wno-such-warning HAS_NONSENSE)
if(NOT HAS_WERROR OR HAS_NONSENSE OR NOT CMAKE_C_COMPILER_ID STREQUAL Clang)
  message(FATAL_ERROR "the compiler does not answer as clang does")
endif()

add_library(table SHARED table.c)
add_executable(prog mixed.cpp)
target_link_libraries(prog table)
