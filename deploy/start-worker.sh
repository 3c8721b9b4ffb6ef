#!/bin/sh
# Brings a clone of GIT_URL up to date, and runs a worker in it. Arguments go to "muster worker".
set -eu
: "${GIT_URL:?set it to the address of the remote}" "${MUSTER_TOKEN:?set it to a token with the role write}"

# Git leaves its locks behind if the container is killed during the steps below. No other process is running yet.
rm -f "$HOME/.gitconfig.lock"
[ ! -d "$HOME/checkout/.git" ] || find "$HOME/checkout/.git" -name '*.lock' -type f -delete

# Only the remote's own host is given the token. The helper reads it from the environment, so it is never on the disk.
case $GIT_URL in
http://* | https://*)
  if [ -n "${GIT_TOKEN:-}" ]; then
    git config --global "credential.$(echo "$GIT_URL" | cut -d/ -f1-3).helper" \
      '!answer() { printf "username=%s\npassword=%s\n" "${GIT_USERNAME:-x-access-token}" "$GIT_TOKEN"; }; answer'
  fi
  ;;
esac

# Unlike "git clone", these steps can be repeated after a crash.
git -c init.defaultBranch=main init --quiet "$HOME/checkout"
cd "$HOME/checkout"
git config remote.origin.url "$GIT_URL"
git config remote.origin.fetch '+refs/heads/*:refs/remotes/origin/*'
GIT_TERMINAL_PROMPT=0 git fetch --quiet --prune origin
git remote set-head origin --auto >/dev/null
base=$(git symbolic-ref refs/remotes/origin/HEAD)
git checkout --quiet --force -B "${base#refs/remotes/origin/}" "$base"

exec muster worker --require-push "$@"
