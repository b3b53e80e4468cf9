elfutils = [dependency('libdw'), dependency('libelf')]
demangler = cxx.find_library('iberty', has_headers: 'libiberty/demangle.h')

# Debian's shared libarchive needs an XML library, which takes longer to load than a report does.
archive = [cxx.find_library('archive', static: true, has_headers: 'archive.h')]
foreach name : ['zstd', 'lz4', 'lzma', 'z']
  archive += cxx.find_library(name, static: true)
endforeach

corefile_include = include_directories('include')
corefile = declare_dependency(
  include_directories: corefile_include,
  dependencies: elfutils,
  link_with: static_library(
    'corefile',
    'arch_x86_64.cpp',
    'call_frame_info.cpp',
    'compile_unit.cpp',
    'compression.cpp',
    'core_file.cpp',
    'cuda/cubin.cpp',
    'cuda/gpu_core.cpp',
    'debug_info.cpp',
    'demangle.cpp',
    'dwarf_expression.cpp',
    'dwarf_names.cpp',
    'elf_headers.cpp',
    'elf_image.cpp',
    'loader_list.cpp',
    'mapped_file.cpp',
    'memory.cpp',
    'module.cpp',
    'module_finder.cpp',
    'notes.cpp',
    'object.cpp',
    'object_path.cpp',
    'object_text.cpp',
    'process.cpp',
    'symbol_table.cpp',
    'thread_local_storage.cpp',
    'type_names.cpp',
    'unwinder.cpp',
    'variables.cpp',
    'x86_64_code.cpp',
    include_directories: corefile_include,
    dependencies: [elfutils, demangler, zydis, archive],
  ),
)
