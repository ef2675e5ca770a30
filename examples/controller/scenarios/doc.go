// Package scenarios tests the provider against a real kube-apiserver and etcd,
// with Cluster API's own reconcilers and a simulated Azure, as package sandbox
// starts them. One API server is both the management and the workload cluster,
// and a move starts a second. Everything listens on loopback. Run them with ../test.
package scenarios
