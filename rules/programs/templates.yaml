# Tools that start a project from a template, or that add a component's source to it.

degit tiged giget:
  access: read
  values: -m --mode --files --auth --cwd --registry
  handler: packages.repositories.named
  examples:
    degit acme/starter#v1 a.example.com: github.com:443
    giget gh:acme/starter: github.com:443
    degit gitlab:acme/starter: gitlab.com:443
    degit --help: nothing

cookiecutter:
  access: read
  values: -c --checkout --directory -o --output-dir --config-file --replay-file --accept-hooks --debug-file
  handler: packages.repositories.template
  otherUrls: text
  examples:
    cookiecutter bb:acme/starter home=https://a.example.com: bitbucket.org:443
    cookiecutter -c main git@a.example.com:acme/starter.git: a.example.com:22
    cookiecutter templates/app: nothing

copier:
  access: read
  values: -r --vcs-ref -d --data --data-file -a --answers-file -x --exclude -s --skip
  subcommands: {copy: {handler: packages.repositories.template}}
  examples: {copier copy -r v1 gl:acme/starter app: gitlab.com:443, copier copy ../starter app: nothing}

shadcn shadcn-ui:
  values: -c --cwd -p --path -t --template -b --base-color
  access: read
  subcommands:
    add init create apply view search list diff docs:
      default: https://ui.shadcn.com
      env: {REGISTRY_URL: url}
  examples: {shadcn add -y button: ui.shadcn.com:443, shadcn build: nothing}

shadcn-vue:
  access: read
  subcommands: {add init apply view search diff docs: {default: 'https://shadcn-vue.com', env: {REGISTRY_URL: url}}}
  examples: {shadcn-vue add button: shadcn-vue.com:443, shadcn-vue build: nothing}

shadcn-svelte:
  access: read
  subcommands: {add init apply update: {default: 'https://shadcn-svelte.com', env: {COMPONENTS_REGISTRY_URL: url}}}
  examples: {shadcn-svelte add button: shadcn-svelte.com:443, shadcn-svelte registry build: nothing}
