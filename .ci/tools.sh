# shellcheck shell=bash
# Installs Go tools into .tools, outside both go.mod files, so that no importer inherits them.

# go_tool PACKAGE VERSION prints the path of the program, building it if needed.
go_tool() {
	local dir=$PWD/.tools/${1##*/}-$2
	[ -x "$dir/${1##*/}" ] || GOBIN=$dir go install "$1@$2" >&2 || return
	echo "$dir/${1##*/}"
}
