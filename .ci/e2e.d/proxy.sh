#!/usr/bin/env bash
# What tests/e2e/test_run_*.py and benchmarks/proxy.py need: an ssh server, a JDK, and the peers.
set -euo pipefail
tools="${NETGUARD_E2E_TOOLS:?}/proxy"
packages=(openssh-server iproute2 squid tinyproxy-bin bubblewrap socat ripgrep)
command -v javac >/dev/null || packages+=(default-jdk-headless)
if ! dpkg -s "${packages[@]}" >/dev/null 2>&1; then
  apt-get update -qq
  # Keeps the packages from starting their services.
  if [ ! -e /usr/sbin/policy-rc.d ]; then
    printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
    chmod +x /usr/sbin/policy-rc.d
    trap 'rm /usr/sbin/policy-rc.d' EXIT
  fi
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}"
fi
mkdir -p "$tools"
[ -x "$tools/node_modules/.bin/srt" ] ||
  npm install --silent --no-audit --no-fund --prefix "$tools" @anthropic-ai/sandbox-runtime@0.0.78
chmod -R a+rX "$tools"
