test_program = executable(
  'ompd-core-tests',
  'src/truth_test.cpp',
  'support/crash.cpp',
  'support/main.cpp',
  'support/shell.cpp',
  'support/truth.cpp',
  cpp_args: [
    '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
    '-DOMPD_CORE_PROGRAM="@0@"'.format(ompd_core.full_path()),
    '-DSHARED_LIBOMPD="@0@"'.format(libompd_libraries.get_shared_lib().full_path()),
  ],
  dependencies: [inspector, libompd, json, doctest],
  override_options: ['optimization=0'],
  build_by_default: false,
)
test(
  'ompd-core',
  test_program,
  args: '--reporters=totals',
  depends: [ompd_core, libompd_libraries.get_shared_lib()],
  timeout: 900,
)
