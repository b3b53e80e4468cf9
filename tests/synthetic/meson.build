executable(
  'write-gpu-core',
  'dump_writer.cpp',
  'main.cpp',
  include_directories: '..',
  dependencies: corefile,
  build_by_default: false,
)
