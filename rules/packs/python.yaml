description: Python's package registries, installers and documentation
entries:
  - registry:pypi
  - registry:conda
  - www.python.org
  - docs.python.org
  - bootstrap.pypa.io
