package azuresim

import (
	"cmp"
	"maps"
	"net/http"
	"strings"
)

func (c *Cloud) putScaleSet(name string, body Object, header http.Header) *answer {
	if find(c.sets, name) != nil {
		if header.Get("If-None-Match") == "*" {
			return refuse(http.StatusPreconditionFailed, "PreconditionFailed")
		}
		return refuse(http.StatusNotImplemented, "NotSimulated") // it would wipe others' changes
	}
	doc := Object{}
	mergeInto(doc, body)
	m, capacity, customData := newModel(doc), int(At[float64](body, "sku.capacity")), At[string](body, customDataPath)
	if a := cmp.Or(m.fault, c.checkNotifications(m), checkRequest(m, capacity, customData), c.checkQuota(capacity)); a != nil {
		return a
	}
	if m.forbidsItsExtensions() {
		return badRequest("ExtensionOperationsNotAllowed")
	}
	c.serial++
	s := &ScaleSet{Name: name, Serial: c.serial, Created: c.Now(), Capacity: capacity}
	c.setModel(s, m, customData)
	c.sets = stored(c.sets, s)
	c.groupRegion = cmp.Or(c.groupRegion, At[string](s.Model, "location"))
	c.firstRegion = cmp.Or(c.firstRegion, c.groupRegion)
	created := func() { s.created = true }
	s.growth = c.begin(s, &operation{customData: customData, succeed: created, fail: created})
	return &answer{status: http.StatusCreated, body: c.appendScaleSet(nil, s), outcome: s.growth}
}

func (c *Cloud) writable(name string) (*ScaleSet, *answer) {
	switch s := find(c.sets, name); {
	case s == nil:
		return nil, refuse(http.StatusNotFound, "ResourceNotFound")
	case s.Deleting:
		return nil, refuse(http.StatusConflict, "OperationNotAllowed")
	default:
		return s, nil
	}
}

func (c *Cloud) patchScaleSet(name string, patch Object, header http.Header) *answer {
	s, a := c.writable(name)
	if a != nil {
		return a
	}
	if etag := header.Get("If-Match"); etag != "" && etag != s.Etag() {
		return refuse(http.StatusPreconditionFailed, "PreconditionFailed")
	}
	if c.IgnoreImageNulls {
		patch = cloneObject(patch)
		maps.DeleteFunc(At[Object](patch, imagePath), func(_ string, value any) bool { return value == nil })
	}
	accepted := s.model
	for _, op := range s.operations {
		accepted = accepted.patched(op.patch)
	}
	next, customData := accepted.patched(patch), At[string](patch, customDataPath)
	capacity, hasCapacity := At[any](patch, "sku.capacity").(float64)
	if a := cmp.Or(c.checkChange(s, accepted, next), next.fault, c.checkNotifications(next),
		checkRequest(next, int(capacity), customData)); a != nil {
		return a
	}
	if c.ImageResetsDisk || (c.NewImageResetsDisk && !strings.EqualFold(accepted.build.Image, next.build.Image)) {
		patch = resettingDisk(patch, next)
		next = accepted.patched(patch)
	}
	if c.isNewModel(accepted, next, s.AcceptedCustomData(), customData) && c.atModelLimit(s) {
		return badRequest(CodeModelLimit)
	}
	if int(capacity) > s.Capacity {
		if a := c.checkQuota(int(capacity) - s.staying()); a != nil {
			return a
		}
	}

	c.maybePreempt(s)
	etag, grows, resizes := s.etag, int(capacity) > s.Capacity, hasCapacity && int(capacity) != s.Capacity
	if resizes || next != accepted || replaces(customData, s.AcceptedCustomData()) {
		etag++
	}
	if resizes {
		s.Capacity = int(capacity)
	}
	op := &operation{customData: customData}
	switch {
	case c.LateModel:
		op.patch = patch
	case accepted == s.model:
		c.setModel(s, next, customData)
	default: // LateModel was turned off with updates in flight, which must not show yet.
		c.setModel(s, s.model.patched(patch), customData)
	}
	s.etag = max(s.etag, etag) // One write is one step, however much it changes.
	outcome := c.begin(s, op)
	if grows {
		s.growth = outcome
	}
	return &answer{status: http.StatusOK, body: c.appendScaleSet(nil, s), outcome: outcome}
}

// resettingDisk returns a patch that names an image, with Azure's defaults for
// what it leaves out of the OS disk.
func resettingDisk(patch Object, m *model) Object {
	if At[Object](patch, imagePath) == nil {
		return patch
	}
	patch = cloneObject(patch)
	fillDefault(patch, diskPath+"managedDisk", Object{"storageAccountType": "Standard_LRS", "diskEncryptionSet": nil})
	if At[Object](m.doc, ephemeralPath) == nil { // An ephemeral disk has only one caching.
		fillDefault(patch, diskPath+"caching", "None")
	}
	return patch
}

func (c *Cloud) deleteScaleSet(name string) *answer {
	s := find(c.sets, name)
	if s == nil {
		return &answer{status: http.StatusNoContent}
	}
	if !s.Deleting {
		c.announceAll(s)
		s.Deleting = true
		s.etag++
		c.begin(s, &operation{succeed: func() { c.remove(s) }, fail: func() { s.Deleting = false }})
	}
	// A scale set that is being deleted takes no other write, so the deletion is its last operation.
	a := &answer{status: http.StatusAccepted}
	if s.Busy() {
		a.outcome = s.operations[len(s.operations)-1].outcome
	}
	return a
}

func (c *Cloud) remove(s *ScaleSet) {
	c.sets = without(c.sets, s.Name)
	if c.Linger > 0 {
		c.lingering = append(c.lingering, lingering{s, c.elapsed + c.Linger})
	}
}
