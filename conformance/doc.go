// Package conformance tests the library against the real programs that read its
// output: cloud-init, Ignition, the kubelet, systemd, dpkg, three shells and
// armnetwork. It checks requests against Azure's API specification, and measures
// package driver against the SDK's pagers. It is a module of its own, so that
// importers of the library inherit none of them. Run it with conformance/run.
package conformance
