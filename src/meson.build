json = dependency('nlohmann_json')

inspector_include = include_directories('.')
inspector = declare_dependency(
  include_directories: inspector_include,
  dependencies: corefile,
  link_with: static_library(
    'inspector',
    'bridge/callbacks.cpp',
    'bridge/debuggee.cpp',
    'bridge/session.cpp',
    'render/columns.cpp',
    'render/json.cpp',
    'render/region_tree.cpp',
    'render/stack_list.cpp',
    'render/terminal.cpp',
    'render/text.cpp',
    'render/words.cpp',
    'snapshot/directives.cpp',
    'snapshot/fortran_directive.cpp',
    'snapshot/openmp_reader.cpp',
    'snapshot/outlined.cpp',
    'snapshot/process_facts.cpp',
    'snapshot/recursion.cpp',
    'snapshot/stack_table.cpp',
    'snapshot/take_snapshot.cpp',
    'snapshot/warnings.cpp',
    dependencies: [corefile, libompd, json],
  ),
)
