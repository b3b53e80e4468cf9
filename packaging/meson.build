# What is installed besides the program and the libraries.
datadir = get_option('datadir')

foreach manual : [
  ['man', 'ompd-core.1', get_option('mandir') / 'man1'],
  ['bash', 'ompd-core.bash', datadir / 'bash-completion/completions'],
  ['zsh', '_ompd-core', datadir / 'zsh/site-functions'],
]
  custom_target(
    output: manual[1],
    command: [ompd_core, 'manual', manual[0]],
    capture: true,
    install: true,
    install_dir: manual[2],
  )
endforeach

import('pkgconfig').generate(
  name: 'ompd',
  description: 'OMPD for unprepared runs of libgomp and libomp',
  libraries: ['-L${libdir}', '-lompd'],
  subdirs: 'ompd-core',
)

install_data(
  '../gdb/omp.py',
  '../docs/report.schema.json',
  '../docs/sentry.schema.json',
  '../docs/triage.schema.json',
  install_dir: datadir / 'ompd-core',
)
install_data('../README.md', '../CHANGELOG.md', install_dir: datadir / 'doc/ompd-core')
install_subdir('../docs', install_dir: datadir / 'doc/ompd-core')
