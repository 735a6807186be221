project('table', 'c', default_options: ['werror=true', 'b_lundef=true'])

cc = meson.get_compiler('c')
assert(cc.get_id() == 'clang' and cc.has_function('printf') and not cc.has_function('no_such'))
assert(cc.run('int main(int argc, char **argv) { return argc > 1; }').returncode() == 0)

table = shared_library('table', 'table.c', gnu_symbol_visibility: 'hidden')
executable('prog', 'main.c', link_with: table)
