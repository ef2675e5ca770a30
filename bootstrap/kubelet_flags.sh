#!/bin/sh
# The last ExecStartPre of kubelet.service. $1 is the node's labels and $2 its
# taints, each comma-separated and possibly empty. The script inherits the
# variables of the unit's other environment files, and writes KUBELET_EXTRA_ARGS
# with the added flags to the last one, which systemd reads before ExecStart.
set -ef
export LC_ALL=C
flags=$KUBELET_EXTRA_ARGS${1:+ --node-labels=$1}

# registration.go omits this block if there are no taints.
if [ -n "$2" ]; then
	# The last --register-with-taints replaces all earlier ones, so it must repeat
	# their taints. Later flags are prepended, and $2 has the lowest precedence.
	taints=$2 previous=
	arguments="$KUBELET_KUBECONFIG_ARGS $KUBELET_CONFIG_ARGS $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS"
	for word in $(printf %s "$arguments" | tr -d "\"'"); do
		case $previous,$word in --register?with?taints,[!-]*) taints=$word,$taints ;; esac
		case $word in --register?with?taints=*) taints=${word#*=},$taints ;; esac
		previous=$word
	done

	# The kubelet rejects two taints with the same key and effect. Keep the first.
	IFS=, ids=, merged=
	for taint in $taints; do
		id=${taint%%[=:]*}:${taint##*:}
		case $ids in *,"$id",*) ;; *) ids=$ids$id, merged=$merged${taint:+,$taint} ;; esac
	done
	flags="$flags --register-with-taints=${merged#,}"
fi

escaped=$(printf '%s\n' "$flags" | sed 's/[\\"]/\\&/g')
printf 'KUBELET_EXTRA_ARGS="%s"\n' "$escaped" >"$CAPTF_ROOT/run/captf/kubelet.env"
