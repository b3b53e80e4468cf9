project(
  'ompd-core',
  'cpp',
  version: '0.1.0',
  meson_version: '>=1.0',
  default_options: [
    'cpp_std=c++20',
    'optimization=2',
    'debug=false',
    'warning_level=3',
    'pkgconfig.relocatable=true',
  ],
)

cxx = meson.get_compiler('cpp')
add_project_arguments('-Wshadow', '-Wconversion', '-Wsign-conversion', language: 'cpp')
# Clang blames libstdc++ 12 for what that itself calls in std::stable_sort.
if cxx.get_id() == 'clang'
  add_project_arguments('-Wno-deprecated-declarations', language: 'cpp')
endif
version_define = '-DOMPD_CORE_VERSION="@0@"'.format(meson.project_version())

in_groups = ['unity=on', 'unity_size=14']
zydis = cxx.find_library('Zydis', has_headers: 'Zydis/Decoder.h')

# Each layer sees only the headers of the layers that it names as dependencies.
subdir('runtime')
subdir('isa')
subdir('corefile')
subdir('libompd')
subdir('src')
subdir('cli')
subdir('packaging')
subdir('bench/ompd')

# doctest is one header, and Debian ships no pkg-config file for it. A compiler check would be
# remembered from before it was installed.
if import('fs').exists('/usr/include/doctest/doctest.h') or cxx.has_header('doctest/doctest.h')
  subdir('tests')
endif

if find_program('nvcc', required: get_option('kernels')).found()
  run_command('scripts/install-cuda.sh', check: true)
  custom_target(
    'kernels',
    output: 'kernels',
    command: [find_program('scripts/build-kernels.sh'), '@OUTPUT@'],
    depend_files: ['testdata/cuda/kernels.c', 'testdata/cuda/plain.cu'],
    build_by_default: true,
  )
endif
