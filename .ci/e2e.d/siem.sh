#!/usr/bin/env bash
# rsyslog and Chromium from Debian, OpenSearch from conda-forge.
set -euo pipefail
tools="${NETGUARD_E2E_TOOLS:?}/siem"

if ! dpkg -s rsyslog-elasticsearch chromium >/dev/null 2>&1; then
  DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends rsyslog rsyslog-elasticsearch chromium
fi
if [ ! -x "$tools/opensearch/libexec/opensearch/bin/opensearch" ]; then
  micromamba create -q -y -p "$tools/opensearch" -c conda-forge opensearch=3.5.0 openjdk=21
fi
mkdir -p "$tools/opensearch/libexec/opensearch/plugins"  # the package omits it, and the server needs it
chown -R 65534:65534 "$tools/opensearch/libexec/opensearch/logs"
if [ ! -d "$tools/node_modules/playwright-core" ]; then
  npm install --silent --no-package-lock --prefix "$tools" playwright-core@1.64.1
fi
