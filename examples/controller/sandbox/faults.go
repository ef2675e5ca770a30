package sandbox

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The annotations that inject faults.
const (
	// BadImageAnnotation on the Cluster is the end of an image's ID, such as "1.33.0". Its new instances never join.
	BadImageAnnotation = "sandbox/bad-image"
	// QuotaAnnotation on the Cluster is the maximum number of instances.
	QuotaAnnotation = "sandbox/quota"
	// FaultAnnotation on a Node is "evict", "fail", "unready" or "recover". It is applied once, and then removed.
	FaultAnnotation = "sandbox/fault"
)

// activeFault is an annotation of the Cluster that is in effect.
type activeFault struct {
	value string
	clear func()
}

// applyFaults reports each invalid annotation once.
func (c *Cluster) applyFaults(ctx context.Context) error {
	cluster, errCluster := c.readCluster(ctx, c.api)
	nodes, errNodes := c.ListNodes(ctx)
	// The Cluster is absent after a move.
	if err := errors.Join(client.IgnoreNotFound(errCluster), errNodes); err != nil {
		return err
	}
	var errs []error
	for _, key := range []string{BadImageAnnotation, QuotaAnnotation} {
		errs = append(errs, c.setClusterFault(key, cluster.Annotations[key]))
	}
	for _, node := range nodes {
		if fault, isSet := node.Annotations[FaultAnnotation]; isSet {
			before := node.DeepCopy()
			delete(node.Annotations, FaultAnnotation)
			errs = append(errs, c.api.Patch(ctx, &node, client.MergeFrom(before)), c.injectNodeFault(&node, fault))
		}
	}
	return errors.Join(errs...)
}

func (c *Cluster) setClusterFault(key, value string) (err error) {
	previous := c.faults[key]
	if value == previous.value {
		return nil
	}
	if previous.clear != nil {
		previous.clear()
	}
	fault := activeFault{value: value}
	switch limit, errLimit := strconv.Atoi(value); {
	case value == "":
	case key == BadImageAnnotation:
		fault.clear = c.Cloud.BreakImage(strings.TrimPrefix(value, "v"))
	case errLimit != nil || limit < 0:
		err = fmt.Errorf("the annotation %s is %q, expected a number of instances", key, value)
	default:
		fault.clear = c.Cloud.LimitInstances(limit)
	}
	c.faults[key] = fault
	return err
}

func (c *Cluster) injectNodeFault(node *corev1.Node, fault string) error {
	inject := map[string]func(string) error{
		"evict": c.Cloud.Evict, "fail": c.Cloud.Fail, "unready": c.Cloud.MakeUnready, "recover": c.Cloud.Recover,
	}[fault]
	if inject == nil {
		return fmt.Errorf("the annotation %s of Node %s is %q, expected evict, fail, unready or recover",
			FaultAnnotation, node.Name, fault)
	}
	return inject(node.Annotations[InstanceAnnotation])
}
