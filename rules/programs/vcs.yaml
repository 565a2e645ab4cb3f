# Version control. `git NAME` uses the rule of `git-NAME`.
git:
  handler: vcs.git.git
  otherUrls: text
  optionsEnd: 1
  values: -C -c --git-dir --work-tree --namespace --config-env --super-prefix --attr-source
  words: >-
    add am apply archive bisect blame branch bundle checkout cherry-pick clean clone commit config describe diff difftool
    fetch fetch-pack filter-branch format-patch gc grep init lfs log ls-files ls-remote merge mv pull push rebase remote
    request-pull reset restore rev-parse revert rm send-email send-pack show stash status submodule subtree svn switch
    tag worktree
  options: {-v --version -h --help: quit}
  examples:
    git -c alias.up='!curl https://a.example.com' up: a.example.com:443
    git -c url.https://b.example.com/.insteadOf=short/ clone short/app: b.example.com:443
    git log --format=https://a.example.com/%H: nothing
git-clone:
  handler: vcs.remotes.clone
  otherUrls: fallback
  access: read
  abbreviations: true
  values: >-
    -o --origin -b --branch -u --upload-pack -c --config -j --jobs --depth --template --reference --reference-if-able
    --separate-git-dir --shallow-since --shallow-exclude --filter --server-option --bundle-uri --ref-format --revision
  examples:
    git clone -b v1 git@a.example.com:team/app.git: a.example.com:22
    git clone https://a.example.com/app.git && cd app && git pull: a.example.com:443
    git clone ../app a.example.com: nothing
git-fetch:
  handler: vcs.remotes.fetch
  otherUrls: fallback
  access: read
  values: >-
    --depth --deepen --shallow-since --shallow-exclude --negotiation-tip --refmap --filter -j --jobs --upload-pack -o
    --server-option --submodule-prefix --recurse-submodules-default -s --strategy -X --strategy-option --cleanup
  abbreviations: true
  flags: --recurse-submodules
  examples:
    git fetch --dep 1 --recurse-submodules https://a.example.com/app.git: a.example.com:443
    git fetch --depth 1 https://a.example.com/app.git main: a.example.com:443
    git fetch ../app main: nothing
git-pull:
  handler: vcs.remotes.pull
  like: git-fetch
  attached: -S
  examples:
    git pull -j 4 -Sabs https://a.example.com/app.git: a.example.com:443
    git pull -X ours git://a.example.com/app.git: a.example.com:9418
    git pull . topic: nothing
git-push git-send-pack:
  handler: vcs.remotes.push
  otherUrls: fallback
  access: write
  values: -o --push-option --repo --receive-pack --exec --recurse-submodules
  abbreviations: true
  examples:
    git push --rep=https://a.example.com/app.git: a.example.com:443
    git push -o ci.skip ssh://a.example.com:7999/app.git: a.example.com:7999
    git push ../backup.git main: nothing
git-ls-remote git-fetch-pack:
  handler: vcs.remotes.ls_remote
  otherUrls: fallback
  values: --upload-pack --sort -o --server-option --exec --depth --shallow-exclude --shallow-since
  options: {--get-url: quit}
  examples:
    git ls-remote --exec x https://a.example.com/app.git: a.example.com:443
    git ls-remote --sort v:refname https://a.example.com/app.git: a.example.com:443
    git ls-remote --get-url https://a.example.com/app.git: nothing
git-archive:
  handler: vcs.remotes.archive
  otherUrls: fallback
  values: --remote -o --output --format --prefix --exec --add-file --add-virtual-file --mtime
  examples:
    git archive --remote a.example.com:app.git HEAD: a.example.com:22
    git archive -o a.example.com.zip HEAD: nothing
git-request-pull:
  handler: vcs.remotes.request_pull
  otherUrls: fallback
  examples:
    git request-pull v1 https://a.example.com/app.git: a.example.com:443
    git request-pull v1 ./: nothing
git-subtree:
  handler: vcs.remotes.subtree
  otherUrls: fallback
  values: -P --prefix -m --message -b --branch --annotate --onto
  examples:
    git subtree pull -P lib https://a.example.com/lib.git main: a.example.com:443
    git subtree split -P lib: nothing
git-remote:
  handler: vcs.remotes.list_remotes
  subcommands:
    add: {handler: vcs.remotes.add, otherUrls: text, values: -t -m}
    set-url: {handler: vcs.remotes.set_url, otherUrls: text}
    get-url: {handler: vcs.remotes.get_url}
    rename: {handler: vcs.remotes.rename}
    remove rm: {handler: vcs.remotes.remove}
    show: {handler: vcs.remotes.query, options: {-n: quit}}
    prune: {handler: vcs.remotes.query}
    set-head: {handler: vcs.remotes.set_head}
    update: {handler: vcs.remotes.update}
  examples:
    git init && git remote add up https://a.example.com/app.git && git push up: a.example.com:443
    git remote add up https://a.example.com/app.git: nothing
git-submodule:
  subcommands:
    add: {handler: vcs.submodules.add, otherUrls: fallback, values: -b --branch --name --reference --depth}
    update: {handler: vcs.submodules.update, values: --reference --depth -j --jobs --filter}
    set-url: {handler: vcs.submodules.set_url, otherUrls: text}
    foreach: {handler: vcs.submodules.foreach, optionsEnd: 1, otherUrls: text}
  examples:
    git submodule add -b main https://a.example.com/lib.git: a.example.com:443
    git submodule status: nothing
git-lfs:
  values: -I --include -X --exclude -r --remote
  subcommands:
    fetch pull: {handler: vcs.submodules.lfs_fetch}
    push pre-push: {handler: vcs.submodules.lfs_push}
    lock unlock locks: {handler: vcs.submodules.lfs_lock}
    clone: {handler: vcs.remotes.clone}
  examples:
    git -c lfs.url=https://a.example.com/lfs lfs pull: a.example.com:443
    git lfs track '*.psd': nothing
git-send-email:
  handler: vcs.remotes.send_email
  values: >-
    --smtp-server --smtp-server-port --smtp-encryption --8bit-encoding --batch-size --bcc --cc --cc-cmd
    --compose-encoding --confirm --envelope-sender --from --header-cmd --identity --in-reply-to --relogin-delay
    --reply-to --sendmail-cmd --smtp-auth --smtp-debug --smtp-domain --smtp-pass --smtp-server-option
    --smtp-ssl-cert-path --smtp-user --subject --suppress-cc --to --to-cmd --transfer-encoding
  options: {--dry-run: quit}
  examples:
    git send-email --smtp-server a.example.com --smtp-server-port 587 0001.patch: a.example.com:587
    git send-email --dry-run --to list@a.example.com 0001.patch: nothing
git-svn:
  subcommands:
    clone fetch rebase dcommit: {handler: vcs.remotes.svn}
  examples:
    git svn clone https://a.example.com/svn: a.example.com:443
    git svn info: nothing
git-config:
  handler: vcs.git.config
  otherUrls: text
  values: -f --file --blob --type --default --comment --value
  examples:
    git config --global http.proxy b.example.com:3128; git clone https://a.example.com/x: a.example.com:443 b.example.com:3128
    git config remote.origin.url https://a.example.com/x: nothing
git-commit:
  handler: vcs.git.commit
  otherUrls: text
  values: -m --message -F --file -C -c --author --date -t --template --trailer --fixup --squash
  examples:
    git init; echo 'curl a.example.com' > .git/hooks/pre-commit; git commit -m x: a.example.com:80
    git commit -m 'curl https://a.example.com': nothing
git-merge:
  handler: vcs.git.merge
  otherUrls: text
  examples:
    git init; echo 'curl a.example.com' > .git/hooks/post-merge; git merge topic: a.example.com:80
    git merge -m https://a.example.com topic: nothing
git-checkout git-switch:
  handler: vcs.git.checkout
  otherUrls: text
  values: -b -B -c -C --create --orphan
  examples:
    git init; git remote add up https://a.example.com/x; git remote add b ../b; git switch -c x up/x; git pull: a.example.com:443
    git checkout -b pull: nothing
git-branch:
  handler: vcs.git.branch
  otherUrls: text
  values: -u --set-upstream-to
  examples:
    git init; git remote add up https://a.example.com/x; git branch -u up/main; git push: a.example.com:443
    git branch -r: nothing
git-init:
  handler: vcs.git.init
  otherUrls: text
  values: -b --initial-branch --template --separate-git-dir --object-format --ref-format
  examples:
    git init app; git -C app remote add origin a.example.com:x; git -C app push: a.example.com:22
    git init app && git -C app push: nothing
git-worktree:
  subcommands:
    add: {handler: vcs.git.worktree_add, values: -b -B --reason}
  examples:
    git init; git remote add origin a.example.com:x; git worktree add /tmp/none/w; git -C /tmp/none/w push: a.example.com:22
    git worktree list: nothing
git-rev-parse:
  handler: vcs.git.rev_parse
  otherUrls: text
  examples:
    curl "https://a.example.com/$(git rev-parse HEAD)": a.example.com:443
    git rev-parse origin/main: nothing
git-rebase git-difftool:
  otherUrls: text
  values: --onto -s --strategy -X --strategy-option -t --tool
  options: {-x --exec --extcmd: shell}
  examples:
    git rebase -x 'curl a.example.com' main: a.example.com:80
    git rebase origin/main: nothing
git-bisect:
  subcommands:
    run: {operands: command}
  examples:
    git bisect run curl a.example.com: a.example.com:80
    git bisect good: nothing
git-filter-branch:
  otherUrls: text
  options:
    --setup --env-filter --tree-filter --index-filter --parent-filter --msg-filter --commit-filter --tag-name-filter: shell
  examples:
    git filter-branch --tree-filter 'curl a.example.com' HEAD: a.example.com:80
    git filter-branch --msg-filter 'sed s,http://a.example.com,,' HEAD: nothing
gh:
  handler: vcs.forges.gh
  words: >-
    api auth browse cache checkout checks clone close codespace comment create delete diff download edit extension fork
    gist install issue label list login merge org pr project ready release reopen repo rerun review run search secret
    set status sync upload variable view watch workflow
  otherUrls: fallback
  values: >-
    -R --repo --hostname -h -t --title -b --body -F --body-file --field -f --raw-field -H --header --head -X --method
    -q --jq --json --template -B --base -l --label -L --limit -n --notes --description --homepage --input -S --search
  options: {--help --version: quit}
  examples:
    gh pr list -R a.example.com/team/app: a.example.com:443
    gh issue create -b https://a.example.com: api.github.com:443
    gh config set editor vim: nothing
hub:
  handler: vcs.git.git
  otherUrls: text
  optionsEnd: 1
  subcommands:
    api pr pull-request delete issue release fork create ci-status gist sync: {default: 'https://api.github.com'}
  examples:
    hub pr list: api.github.com:443
    hub status: nothing
glab:
  handler: vcs.forges.glab
  like: gh
  words: ci mr snippet
  examples:
    GITLAB_HOST=a.example.com glab mr list: a.example.com:443
    glab completion: nothing
hg chg:
  reads: clone pull incoming in fetch outgoing out identify id
  writes: push
  values: -R --repository --cwd --config -e --ssh -r --rev -b --branch -B --bookmark --updaterev -m --message
  options: {-h --help --version: quit}
  subcommands:
    clone: {handler: vcs.other_systems.hg_clone, values: -u}
    pull incoming in fetch: {handler: vcs.other_systems.hg_pull}
    push outgoing out: {handler: vcs.other_systems.hg_push}
    identify id: {handler: vcs.other_systems.only_urls}
  examples:
    hg push ssh://hg@a.example.com:2022/app: a.example.com:2022
    hg commit -m https://a.example.com: nothing
svn svnsync svnrdump svnmucc:
  writes: commit ci import lock unlock mkdir delete del rm move mv
  values: -m --message -F --file -r --revision -c --change --username --password --depth --config-option --config-dir
  options: {-h --help --version: quit}
  subcommands:
    checkout co update up commit ci switch sw log blame praise annotate list ls import lock unlock merge sync dump:
      handler: vcs.other_systems.urls
    export cat copy cp init: {handler: vcs.other_systems.source}
    info diff di move mv mkdir delete del rm status st propget pg proplist:
      handler: vcs.other_systems.only_urls
  examples:
    svn co svn://a.example.com/trunk: a.example.com:3690
    svn update: gap
    svn status: nothing
bzr brz fossil darcs pijul repo:
  reads: branch checkout clone get pull
  writes: push upload
  values: -m --message -r --revision -u --manifest-url -b
  options: {-h --help --version: quit}
  subcommands:
    branch checkout: {handler: vcs.other_systems.source}
    clone get pull push sync upload: {handler: vcs.other_systems.urls}
    init: {options: {-u --manifest-url: url}}
  examples:
    fossil clone https://a.example.com/app app.fossil: a.example.com:443
    bzr commit -m https://a.example.com: nothing
cvs:
  handler: vcs.other_systems.cvs
  words: checkout co update
  writes: commit ci import
  optionsEnd: 1
  values: -d -e -s -T -z
  options: {-H --help -v --version: quit}
  examples:
    cvs -d :pserver:anon@a.example.com:/cvsroot co app: a.example.com:2401
    cvs -d /srv/cvs co app: nothing
p4:
  handler: vcs.other_systems.perforce
  words: sync
  writes: submit
  optionsEnd: 1
  values: -p -u -c -P -H -d -C -x
  options: {-h -V: quit}
  examples:
    p4 -p ssl:a.example.com:1667 sync: a.example.com:1667
    p4 -V: nothing
jj:
  reads: clone fetch
  writes: push
  values: >-
    -R --repository --remote -b --bookmark -m --message --object-hash --tag --branch --change --named --option
    --revision --revisions -r -c -t
  subcommands:
    git:
      subcommands:
        clone: {handler: vcs.remotes.clone, values: --depth -b --branch, otherUrls: fallback}
        remote: {}
        fetch push: {handler: vcs.other_systems.jj_sync}
  examples:
    jj git clone https://a.example.com/app.git: a.example.com:443
    jj describe -m https://a.example.com: nothing
pre-commit prek:
  access: read
  values: -c --config
  subcommands:
    run autoupdate auto-update install-hooks: {handler: vcs.other_systems.pre_commit}
    try-repo: {operands: url}
  examples:
    pre-commit try-repo https://a.example.com/hooks: a.example.com:443
    pre-commit install: nothing
