# Sourced after .ci/clients.sh, whose functions it uses. Builds the real MCP servers that the tests pass calls to.

cached servers-python "$(.venv/bin/python -VV && cat .ci/servers/python.txt)" build_python .ci/servers/python.txt
cached servers-sqlite "$(.venv/bin/python -VV && cat .ci/servers/sqlite.txt)" build_python .ci/servers/sqlite.txt
cached servers-npm "$(cat .ci/servers/package.json)" build_npm .ci/servers/package.json

export SERVERS_PYTHON="$PWD/.ci/cache/servers-python/bin/python"
export SQLITE_PYTHON="$PWD/.ci/cache/servers-sqlite/bin/python"
export SERVERS_NODE_MODULES="$PWD/.ci/cache/servers-npm/node_modules"
