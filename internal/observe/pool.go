package observe

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/monitor/armmonitor"

	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/naming"
	"github.com/azuremachinepool/azure-machinepool/providerid"
)

// Pool is the part of the lists that belongs to one pool. It is read-only.
type Pool struct {
	Scope Scope
	// Generations are sorted by name. Desired is one of them or nil, and Old are the rest.
	Generations []*Generation
	Desired     *Generation
	Old         []*Generation
	// StraySettings name the pool's settings that target none of its listed scale sets.
	StraySettings []string

	lists   Lists
	results map[Resource]Result
	// scaleSets has the latest listing of every scale set in the group, by its name in lower case.
	// It is nil for one that was not decoded.
	scaleSets map[string]*armcompute.VirtualMachineScaleSet
	// settingIsOurs has every setting in the group, by its name.
	settingIsOurs map[string]bool
}

// Generation is one of the pool's scale sets.
type Generation struct {
	Name string
	// UniqueID tells it from another scale set of the same name. It is empty if Azure gave none.
	UniqueID string
	ID       providerid.ScaleSet
	Resource *armcompute.VirtualMachineScaleSet
	Status   model.Status
	// HasFailed is set if Status is Failed, or the list shows it as Failed at the same etag.
	HasFailed bool
	// Capacity is nil if Azure gave none.
	Capacity *int
	// Instances are sorted by ID as text, and each ID comes once.
	Instances []*Instance
	// Setting is the pool's own setting on it. ForeignSetting names someone else's.
	Setting        *armmonitor.AutoscaleSettingResource
	ForeignSetting string
	// IsForeignSettingDisabled is set if that setting has "enabled": false.
	IsForeignSettingDisabled bool

	lowerName string
}

// Resources finds the pool's scale sets and settings, without their instances. A resource that was read by name
// replaces the listed one, and one that returned 404 is left out. A list that failed gives what its earlier pages had.
// hasSetting reports whether the state has a setting of the pool for a scale set.
func (l Lists) Resources(scope Scope, hasSetting func(scaleSet string) bool) (Pool, error) {
	p := Pool{Scope: scope, lists: l, results: map[Resource]Result{}, settingIsOurs: map[string]bool{}}
	for _, result := range l.results.all() {
		p.results[result.resource] = result
	}
	if l.skipped != nil && !l.focus.equal(scope) {
		return p, errorIn("scale_sets", "they were read with a focus on another scope; "+
			"locate the pool with these inputs and this state, and list again")
	}
	if err := p.findScaleSets(); err != nil {
		return p, err
	}
	byName := map[string]*Generation{}
	for _, g := range p.Generations {
		if byName[g.lowerName] = g; g.Name == scope.Desired {
			p.Desired = g
		} else {
			p.Old = append(p.Old, g)
		}
	}
	settings := map[string]*armmonitor.AutoscaleSettingResource{}
	for _, setting := range l.settings.all() {
		settings[SettingName(setting)] = setting
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if !p.isNotFound(SettingByName, name) {
			p.addSetting(settings[name], byName, hasSetting)
		}
	}
	if len(p.StraySettings) > maxResources {
		return p, tooMany("autoscale_settings", maxResources, "settings of this pool")
	}
	return p, nil
}

// findScaleSets fills in Generations. A deleted scale set can stay in the list, and its instances then return 404.
func (p *Pool) findScaleSets() error {
	p.scaleSets = map[string]*armcompute.VirtualMachineScaleSet{}
	for _, name := range p.lists.skipped.all() {
		p.scaleSets[name] = nil
	}
	failedEtags := map[string]*string{}
	for _, resource := range p.lists.scaleSets.all() {
		lowerName := strings.ToLower(scaleSetName(resource))
		if p.scaleSets[lowerName] = resource; model.StatusOf(resource) == model.Failed {
			failedEtags[lowerName] = new(ptr.Value(resource.Etag))
		}
	}
	for lowerName, resource := range p.scaleSets {
		if p.isNotFound(ScaleSetByName, lowerName) || p.isNotFound(InstanceList, lowerName) {
			delete(p.scaleSets, lowerName)
			continue
		}
		if resource != nil && p.Scope.ownsScaleSet(scaleSetName(resource), uniqueID(resource), p.Scope.Owner.Ownership(resource.Tags)) {
			p.Generations = append(p.Generations, &Generation{
				Name: scaleSetName(resource), UniqueID: uniqueID(resource), Resource: resource, lowerName: lowerName,
				Status: model.StatusOf(resource), Capacity: model.CapacityOf(resource),
				HasFailed: failedEtags[lowerName] != nil && *failedEtags[lowerName] == ptr.Value(resource.Etag),
			})
		}
	}
	if len(p.Generations) > maxResources {
		return tooMany("scale_sets", maxResources, "scale sets of this pool")
	}
	slices.SortFunc(p.Generations, func(a, b *Generation) int { return strings.Compare(a.Name, b.Name) })
	for _, g := range p.Generations {
		var err error
		if g.ID, err = providerid.NewScaleSet(p.Scope.SubscriptionID, p.Scope.ResourceGroup, g.Name); err != nil {
			return errorIn("scale_sets", "%v", err)
		}
		if err := g.checkLimits(); err != nil {
			return err
		}
	}
	return nil
}

func (p Pool) isNotFound(kind ReadKind, lowerName string) bool {
	return p.results[Resource{Kind: kind, Name: lowerName}].Status == NotFound
}

// ResultOf returns the outcome of reading a resource. A read by name that was not made is answered from
// the lists if they are assumed to be current, and is NotFound if the resource group does not exist.
func (p Pool) ResultOf(resource Resource) Result {
	resource = resource.normalize()
	result, exists := p.results[resource], false
	switch {
	case resource.Kind == ScaleSetByName && p.isNotFound(InstanceList, resource.Name):
		return Result{Status: NotFound}
	case result.Status != NotRead:
		return result
	case p.isNotFound(ScaleSetList, ""):
		return Result{Status: NotFound}
	case !p.lists.assumesCurrent:
		return result
	}
	switch resource.Kind {
	case ScaleSetByName:
		exists = p.ListsScaleSet(resource.Name)
	case SettingByName:
		_, exists = p.settingIsOurs[resource.Name]
	case InstanceByName:
		g := p.Find(resource.Name)
		exists = g != nil && g.Instance(resource.InstanceID) != nil
	default:
		return result
	}
	if exists {
		return Result{Status: Found}
	}
	return Result{Status: NotFound}
}

// addSetting records a setting with the scale set that it targets. A setting has no
// unique ID. If its tags were edited, it is still the pool's as long as it has the name
// and the target that the pool gave it, and no one else owns a scale set of that name.
func (p *Pool) addSetting(setting *armmonitor.AutoscaleSettingResource, byName map[string]*Generation, hasSetting func(string) bool) {
	name := SettingName(setting)
	// A target that is no scale set gives the zero ID, which matches no generation.
	target, _ := providerid.ScaleSetFromResourceID(ptr.Value(ptr.Value(setting.Properties).TargetResourceURI))
	targetName := strings.ToLower(target.Name())
	g := byName[targetName]
	if g != nil && !g.ID.EqualFold(target) {
		g = nil
	}
	isNamedForTarget := name == naming.AutoscaleSetting(targetName)
	ours := name != "" && (isOurs(p.Scope.Owner.Ownership(setting.Tags), name == naming.AutoscaleSetting(p.Scope.Desired) || (g != nil && isNamedForTarget)) ||
		(isNamedForTarget && hasSetting(targetName) && (g != nil || !p.ListsScaleSet(targetName))))
	p.settingIsOurs[name] = ours
	switch {
	case ours && g != nil:
		g.Setting = setting
	case ours:
		p.StraySettings = append(p.StraySettings, name)
	case g != nil:
		g.ForeignSetting = cmp.Or(name, "with no name")
		g.IsForeignSettingDisabled = !ptr.Or(ptr.Value(setting.Properties).Enabled, true)
	}
}

// AddInstances completes the result of [Lists.Resources] with the instances that have been read.
func (p Pool) AddInstances() error {
	pages := map[string][]instancePage{}
	for _, page := range p.lists.instances.all() {
		pages[page.scaleSet] = append(pages[page.scaleSet], page)
	}
	for _, g := range p.Generations {
		if err := g.gather(pages[g.lowerName]); err != nil {
			return err
		}
	}
	return nil
}

// Without returns a copy of the pool that omits some instances, by scale set name and instance ID.
func (p Pool) Without(omitted map[string]map[string]bool) Pool {
	if len(omitted) == 0 {
		return p
	}
	originals := p.Generations
	p.Generations, p.Old = nil, nil
	for _, original := range originals {
		g := new(*original)
		g.Instances = slices.DeleteFunc(slices.Clone(g.Instances), func(i *Instance) bool { return omitted[g.Name][i.ID] })
		if p.Generations = append(p.Generations, g); g.Name == p.Scope.Desired {
			p.Desired = g
		} else {
			p.Old = append(p.Old, g)
		}
	}
	return p
}

// Etag returns the scale set's etag, or "".
func (g *Generation) Etag() string { return ptr.Value(g.Resource.Etag) }

func (g *Generation) gather(pages []instancePage) error {
	for _, page := range pages {
		for i := range page.instances {
			if err := page.instances[i].checkLimits(); err != nil {
				return err
			}
			if _, err := g.ID.Instance(page.instances[i].ID); err != nil {
				return errorIn("instances", "an instance of scale set %s can get no provider ID: %v", g.Name, err)
			}
			g.Instances = append(g.Instances, &page.instances[i])
		}
	}
	slices.SortFunc(g.Instances, compareInstances)
	g.Instances = slices.CompactFunc(g.Instances, func(a, b *Instance) bool { return a.ID == b.ID })
	return nil
}

// ProviderID returns the provider ID of one of the generation's instances.
func (g *Generation) ProviderID(instanceID string) string {
	id, _ := g.ID.Instance(instanceID) // Every listed ID has been checked.
	return id.String()
}

// Instance returns the listed instance with an ID, or nil.
func (g *Generation) Instance(id string) *Instance {
	i, found := slices.BinarySearchFunc(g.Instances, id, func(i *Instance, id string) int { return strings.Compare(i.ID, id) })
	if !found {
		return nil
	}
	return g.Instances[i]
}

// Find returns the generation with a name, or nil.
func (p Pool) Find(name string) *Generation {
	if i, found := slices.BinarySearchFunc(p.Generations, name, func(g *Generation, name string) int { return strings.Compare(g.Name, name) }); found {
		return p.Generations[i]
	}
	return nil
}

// AssumesCurrent reports whether the caller has declared the lists complete and current.
func (p Pool) AssumesCurrent() bool { return p.lists.assumesCurrent }

// Current returns the desired generation, or else the largest old one, or nil.
func (p Pool) Current() *Generation {
	if p.Desired != nil || len(p.Old) == 0 {
		return p.Desired
	}
	return slices.MaxFunc(p.Old, func(a, b *Generation) int { return len(a.Instances) - len(b.Instances) })
}

// LackingCapacity returns a generation that has no capacity and is not being deleted, or nil.
func (p Pool) LackingCapacity() *Generation {
	for _, g := range p.Generations {
		if g.Capacity == nil && g.Status != model.Deleting {
			return g
		}
	}
	return nil
}

// ListsScaleSet reports whether the group has a scale set of this name, whoever owns it.
func (p Pool) ListsScaleSet(name string) bool {
	_, exists := p.scaleSets[strings.ToLower(name)]
	return exists
}

// HasForeignSetting reports whether a setting with this name, in lower case, exists under another owner.
func (p Pool) HasForeignSetting(name string) bool {
	isOurs, exists := p.settingIsOurs[name]
	return exists && !isOurs
}

// CountReads returns how many resources of a kind have been read.
func (p Pool) CountReads(kind ReadKind) (readCount int) {
	for resource := range p.results {
		if resource.Kind == kind {
			readCount++
		}
	}
	return readCount
}
