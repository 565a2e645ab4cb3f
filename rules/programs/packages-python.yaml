# Python's installers, and conda's family.
pip:
  access: read
  values: >-
    -r --requirement -c --constraint -e --editable -i --index-url --pypi-url --extra-index-url -f --find-links --proxy
    -t --target --prefix --root --src -d --dest -w --wheel-dir --platform --python-version --implementation --abi
    --upgrade-strategy -C --config-settings --global-option --no-binary --only-binary --progress-bar --report
    --root-user-action --python --log --retries --timeout --exists-action --trusted-host --cert --client-cert
    --cache-dir --use-feature --use-deprecated --keyring-provider --format --exclude --path --group --hash
    --build-option --resume-retries --build-constraint --install-option
  options: {-h --help: quit}
  subcommands:
    install download wheel index lock search: {handler: packages.pip.install}
    list: {handler: packages.pip.list_installed, flags: -e --editable}
    config: {handler: packages.pip.config, otherUrls: text}
    completion: {handler: wrappers.shell_setup}
    uninstall: {handler: packages.pip.uninstall}
  abbreviations: true
  flags: --pre --upgrade
  examples:
    pip install --pre --upgrade --index=https://a.example.com x: a.example.com:443
    pip install -t vendor requests: registry:pypi
    pip install -i https://a.example.com/simple 'x @ git+ssh://git@b.example.com/x.git@v1': a.example.com:443 b.example.com:22
    pip config set global.index-url https://a.example.com; pip download x: a.example.com:443
    pip install --no-index -f wheels x: nothing
pip-compile pip-sync:
  handler: packages.pip.compile_files
  access: read
  values: -i --index-url --extra-index-url -f --find-links -o --output-file -c --constraint -P --upgrade-package --extra
  examples:
    echo '-i https://a.example.com' > requirements.in; pip-compile: a.example.com:443
    pip-compile --help: nothing
piptools:
  access: read
  subcommands:
    compile sync: {like: pip-compile}
  examples:
    piptools compile: registry:pypi
    piptools --help: nothing
pipx:
  access: read
  values: -i --index-url --pip-args --spec --python --suffix --preinstall
  options: {-h --help: quit}
  subcommands:
    install inject upgrade upgrade-all reinstall reinstall-all install-all: {handler: packages.pip.pipx_install}
    uninstall uninstall-all: {handler: packages.pip.uninstall}
    run: {handler: packages.pip.pipx_run, optionsEnd: 1}
  examples:
    pipx install --pip-args='-i https://a.example.com' black: a.example.com:443
    pipx list: nothing
build pyproject-build nox:
  handler: packages.pip.for_project
  access: read
  options: {-h --help -n --no-isolation -l --list: quit}
  examples:
    pyproject-build --wheel: registry:pypi
    pyproject-build --no-isolation: nothing
twine:
  access: write
  values: -r --repository --repository-url --config-file -u --username -p --password -c --comment
  options: {-h --help: quit}
  subcommands:
    upload register: {handler: packages.pip.twine}
  examples:
    twine upload --repository-url https://a.example.com/legacy/ x.whl: a.example.com:443
    twine check x.whl: nothing
uv:
  writes: publish
  access: read
  values: >-
    -r --requirement --requirements -c --constraint --constraints --override -e --editable -i --index-url --index
    --default-index --extra-index-url -f --find-links --with --with-requirements --with-editable --from -p --python
    --directory --project --config-file --cache-dir --color --extra --group --only-group --no-group --optional
    --package --env-file -o --output-file --target --prefix -P --upgrade-package --reinstall-package --refresh-package
    --index-strategy --keyring-provider --resolution --prerelease --exclude-newer --link-mode --python-version
    --python-platform --no-binary --only-binary -C --config-setting --allow-insecure-host --rev --tag --branch
    --publish-url --token --out-dir --format --python-preference
  options: {-h --help: quit}
  subcommands:
    pip:
      subcommands:
        install: {handler: packages.uv.install}
        compile sync: {handler: packages.uv.install_files}
        uninstall: {handler: packages.pip.uninstall}
        list: {handler: packages.uv.if_asked}
    add remove sync lock build: {handler: packages.uv.sync}
    export tree: {handler: packages.uv.sync, options: {--frozen: quit}}
    generate-shell-completion: {handler: wrappers.shell_setup}
    venv: {handler: packages.uv.if_asked}
    run: {handler: packages.uv.run, optionsEnd: 1}
    publish: {handler: packages.uv.publish}
    tool:
      subcommands:
        install upgrade: {handler: packages.uv.install}
        uninstall: {handler: packages.pip.uninstall}
        run: {handler: packages.uv.tool_run, optionsEnd: 1}
    python:
      subcommands:
        find: {handler: producers.python_path, otherUrls: text}
        install upgrade: {default: 'https://github.com', options: {--mirror: url}, env: {UV_PYTHON_INSTALL_MIRROR: url}}
    self:
      subcommands:
        update: {default: 'https://github.com'}
  examples:
    uv add --default-index https://a.example.com/simple httpx: a.example.com:443
    uv run --with rich curl a.example.com: registry:pypi a.example.com:80
    uv sync --offline: nothing
uvx:
  handler: packages.uv.uvx
  access: read
  optionsEnd: 1
  examples:
    uvx ruff@0.6 check: registry:pypi
    uvx --offline ruff check: nothing
    eval "$(uvx --generate-shell-completion bash)": nothing
poetry:
  writes: publish
  access: read
  values: -C --directory -P --project -G --group -E --extras --with --without --only --source --python -r --repository
  options: {-h --help --dry-run: quit}
  subcommands:
    install add update lock sync remove search: {handler: packages.pyproject.poetry_install}
    publish: {handler: packages.pyproject.poetry_publish}
    config: {handler: packages.pyproject.remember_setting, otherUrls: text}
    source:
      subcommands:
        add: {handler: packages.pyproject.remember_source, otherUrls: text, values: --priority}
    self:
      subcommands:
        add update install lock sync: {default: 'registry:pypi'}
    python: {subcommands: {install: {default: 'https://github.com'}}}
    show: {default: registry:pypi, only: -o --outdated -l --latest}
    run: {operands: command}
    env:
      subcommands:
        activate: {handler: wrappers.shell_setup}
  examples:
    poetry source add corp https://a.example.com/simple && poetry install: a.example.com:443
    poetry run pytest: nothing
pdm:
  writes: publish
  access: read
  values: -p --project -G --group -r --repository
  options: {-h --help: quit}
  handler: packages.pyproject.pdm_run
  subcommands:
    install add update lock sync remove search outdated build: {handler: packages.pyproject.pdm_install}
    publish: {handler: packages.pyproject.publish}
    config: {handler: packages.pyproject.remember_setting, otherUrls: text}
    run: {handler: packages.pyproject.pdm_run, optionsEnd: 1}
    init list info use cache export show: {}
    venv: {subcommands: {activate: {handler: wrappers.shell_setup}}}
  examples:
    eval $(pdm venv activate): nothing
    PDM_PYPI_URL=https://a.example.com/simple pdm install: a.example.com:443
    pdm list: nothing
pipenv:
  access: read
  values: -r --requirements -e --editable -i --index --extra-index-url --pypi-mirror --python --categories
  options: {-h --help: quit}
  subcommands:
    install sync lock update upgrade: {handler: packages.pyproject.pipenv_install}
    run: {handler: packages.pyproject.pipenv_run, optionsEnd: 1}
  examples:
    pipenv install --pypi-mirror https://a.example.com/simple: a.example.com:443
    pipenv graph: nothing
hatch flit rye maturin:
  writes: publish upload
  access: read
  values: >-
    -e --env -r --repo --repository --repository-url --auditwheel --bindings --compatibility --compression-level
    --compression-method --interpreter --out --sbom-include --extras --group --pip-path --password --username
  options: {-h --help: quit}
  subcommands:
    build develop: {handler: packages.pip.for_project, flags: -r}
    test fmt shell install sync add lock: {handler: packages.pip.for_project}
    publish upload: {handler: packages.pyproject.publish}
    run: {handler: packages.pyproject.hatch_run, optionsEnd: 1}
    env:
      subcommands:
        create: {handler: packages.pip.for_project}
  examples:
    hatch publish -r https://a.example.com/legacy/: a.example.com:443
    hatch version: nothing
poe:
  handler: packages.pyproject.task_run
  words: (tasks)
  optionsEnd: 1
  examples:
    echo 'tool.poe.tasks.get = "curl a.example.com"' > pyproject.toml; poe get: a.example.com:80
    poe lint: nothing
conda mamba micromamba:
  access: read
  values: -c --channel -n --name -p --prefix -f --file -r --root-prefix --solver --repodata-fn --revision
  options: {-h --help --offline --clone: quit}
  subcommands:
    install create update upgrade search notices: {handler: packages.conda.install}
    env:
      subcommands:
        create update: {handler: packages.conda.environment}
    config: {handler: packages.conda.config, otherUrls: text}
    info: {handler: packages.conda.info}
    run: {operands: command, options: {--cwd: folder}}
    shell.bash shell.zsh shell.posix shell: {handler: wrappers.shell_setup}
  examples:
    conda install -c conda-forge -c https://a.example.com/lab numpy: registry:conda a.example.com:443
    conda run -n lab curl a.example.com: a.example.com:80
    eval "$(conda shell.bash hook)"; conda env list: nothing
pixi:
  access: read
  values: >-
    -c --channel -e --environment --manifest-path --auth-file --branch --concurrent-downloads --concurrent-solves
    --config-file --feature --pinning-strategy --platform --pypi-keyring-provider --rev --script --subdirectory --tag
    --tls-root-certs --workspace --spec --with --only --skip --skip-with-deps --limit --limit-packages --exclude -f -m
    -p -w
  options: {-h --help: quit}
  subcommands:
    install i add a update upgrade lock search exec x: &pixi {handler: packages.conda.pixi}
    global g: {subcommands: {install i add a update sync s upgrade upgrade-all: *pixi}}
    run r: {handler: packages.conda.pixi_run, optionsEnd: 1}
    shell-hook: {handler: packages.conda.pixi_hook}
  examples:
    echo 'workspace.channels = ["https://a.example.com/lab"]' > pixi.toml; pixi run pytest: a.example.com:443
    echo 'workspace.channels = ["https://a.example.com/lab"]' > pixi.toml; pixi run --as-is pytest: nothing
    eval "$(pixi shell-hook)": nothing
    pixi add numpy: registry:conda
    pixi list: nothing
