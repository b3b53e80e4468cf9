fuzz_support = static_library('fuzz-support', 'inspect.cpp', dependencies: [inspector, json], build_by_default: false)
fuzzers = []
foreach name : ['core', 'cuda', 'instructions', 'notes']
  fuzzers += executable(
    'fuzz-' + name,
    name + '.cpp',
    dependencies: inspector,
    link_with: fuzz_support,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endforeach
# These link only with Clang, as scripts/fuzz.sh sets up.
alias_target('fuzzers', fuzzers)
