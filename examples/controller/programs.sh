# shellcheck shell=bash
# Sourced in examples/controller. It installs kube-apiserver, etcd and kubectl into .tools without root, and
# exports their directory as KUBEBUILDER_ASSETS. To use programs of your own, set that variable.

kubernetes=1.34.3
etcd=3.4.16

if [ -z "${KUBEBUILDER_ASSETS-}" ]; then
	tools=$(cd ../.. && pwd)/.tools/kubernetes-$kubernetes-etcd-$etcd
	if [ ! -x "$tools/bin/kube-apiserver" ] || [ ! -x "$tools/bin/etcd" ] || [ ! -x "$tools/bin/kubectl" ]; then
		if ! command -v micromamba >/dev/null; then
			echo "This needs kube-apiserver and kubectl $kubernetes, and etcd $etcd. Install micromamba, with which this" >&2
			echo 'script gets them from conda-forge, or set KUBEBUILDER_ASSETS to a directory that holds all three.' >&2
			exit 1
		fi
		echo "Installing Kubernetes $kubernetes and etcd $etcd into $tools ..." >&2
		rm -rf "$tools"
		micromamba create --quiet --yes --prefix "$tools" --override-channels --channel conda-forge \
			"kubernetes-server=$kubernetes" "kubernetes-client=$kubernetes" "etcd=$etcd"
	fi
	export KUBEBUILDER_ASSETS=$tools/bin
fi
