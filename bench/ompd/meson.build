executable('ompd-calls', 'calls.cpp', dependencies: [inspector, libompd], build_by_default: false)
