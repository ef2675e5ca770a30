package azuresim

import (
	"net/http"
	"slices"
	"strings"
)

// namedInstances returns the instances that a POST names, each once.
func (c *Cloud) namedInstances(name string, body Object) (s *ScaleSet, instances []*Instance, a *answer) {
	if s, a = c.writable(name); a != nil {
		return nil, nil, a
	}
	named := map[string]bool{}
	for _, item := range At[[]any](body, "instanceIds") {
		id, _ := item.(string)
		named[id] = true
	}
	all := named["*"]
	delete(named, "*")
	for _, i := range s.Instances {
		if id := i.key(); all || named[id] {
			instances = append(instances, i)
			delete(named, id)
		}
	}
	if len(named) > 0 {
		return nil, nil, badRequest(CodeUnknownInstance)
	}
	return s, instances, nil
}

func (c *Cloud) deleteInstances(name string, body Object) *answer {
	s, instances, a := c.namedInstances(name, body)
	if a != nil {
		return a
	}
	c.maybePreempt(s)
	instances = slices.DeleteFunc(instances, (*Instance).Deleting)
	was := make(map[*Instance]string, len(instances))
	for _, i := range instances {
		c.announce(s, i, DeletedByID)
		was[i], i.Provisioning = i.Provisioning, "deleting"
	}
	late := c.LateCapacity
	if !late {
		s.Capacity = max(0, s.Capacity-len(instances))
	}
	if len(instances) > 0 {
		s.etag++
	}
	outcome := c.begin(s, &operation{
		preemptible: true,
		succeed: func() {
			s.Instances = slices.DeleteFunc(s.Instances, func(i *Instance) bool { return was[i] != "" })
			if late {
				s.resize(max(0, s.Capacity-len(instances)))
			}
		},
		fail: func() {
			for _, i := range instances {
				i.Provisioning = was[i]
			}
			if !late {
				s.resize(s.Capacity + len(instances))
			}
		},
	})
	return &answer{status: http.StatusAccepted, outcome: outcome}
}

// upgradeInstances gives instances the model that is the latest when the operation ends.
func (c *Cloud) upgradeInstances(name string, body Object) *answer {
	s, instances, a := c.namedInstances(name, body)
	if a != nil {
		return a
	}
	c.maybePreempt(s)
	outcome := c.begin(s, &operation{succeed: func() {
		for _, i := range instances {
			if !i.Deleting() {
				c.upgrade(s, i)
			}
		}
	}})
	return &answer{status: http.StatusAccepted, outcome: outcome}
}

// upgrade applies the whole profile, the network too.
func (c *Cloud) upgrade(s *ScaleSet, i *Instance) {
	was := *i
	i.takeModel(s)
	if i.Upgrades++; !was.model.sameNetworkAndSecurity(i.model) {
		i.Reconfigurations++
	}
	switch {
	case !strings.EqualFold(was.Image, i.Image) || was.SSHKey != i.SSHKey || !was.model.sameAt(i.model, ephemeralPath):
		i.Reimages++
		i.CustomData, i.CustomDataAt = s.CustomData, c.Now()
	case !strings.EqualFold(was.Size, i.Size) || was.OSDiskGiB != i.OSDiskGiB || (c.UpgradeRestarts && !was.LatestModel):
		i.Restarts++
	default:
		return
	}
	if i.Provisioning != "creating" {
		i.Provisioning = "updating"
	}
	c.startBoot(s, i)
}
