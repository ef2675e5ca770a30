#!/bin/sh
# The functions of the boot hook. hook.go appends the calls, and removes comments
# and indentation, because the hook counts toward the size limit of custom data.
set -eu
umask 022
root=${CAPTF_ROOT:-}
changed=

# Writes standard input to the file $1, unless the file already has that content.
write_file() {
	content=$(cat)
	if [ ! -f "$1" ] || [ "$content" != "$(cat "$1")" ]; then
		mkdir -p "${1%/*}"
		printf '%s\n' "$content" >"$1"
		changed=1
	fi
}

# Removes the file $1, which an image that was captured from a node can contain.
remove_file() {
	if [ -e "$1" ]; then
		rm "$1"
		changed=1
	fi
}

# systemd may have loaded kubelet.service before this hook changed its drop-in.
# /run/systemd/system exists only while systemd runs, so not in a scratch root.
reload_systemd() {
	if [ -n "$changed" ] && [ -d "$root/run/systemd/system" ]; then
		systemctl daemon-reload
	fi
}
