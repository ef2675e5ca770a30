package driver

import (
	"bytes"
	"context"
	"maps"
	"sync"
	"time"

	"github.com/azuremachinepool/azure-machinepool/pool"
)

// maxSharedBytes has room for thousands of scale sets. A longer list is not kept.
const maxSharedBytes = 16 << 20

// sharedLists holds the latest lists of each resource group, for [Options.ShareListsFor].
type sharedLists struct {
	life time.Duration

	mu     sync.Mutex
	latest map[listKey]*sharedList
}

type listKey struct {
	groupKey
	kind pool.ReadKind
}

// sharedList is a list that one pool is making or has made.
type sharedList struct {
	began time.Time
	// tooOldFor has the pools that ended a reconcile after the list began. It may omit their writes.
	tooOldFor map[poolKey]bool
	// pages is nil unless the list succeeded. Read it only once done is closed. The
	// pages stay as Azure sent them, since each pool decodes only its own part.
	pages [][]byte
	done  chan struct{}
}

func newSharedLists(life time.Duration) *sharedLists {
	return &sharedLists{life: life, latest: map[listKey]*sharedList{}}
}

// listCursor is one pool's use of a shared list.
type listCursor struct {
	lists *sharedLists
	key   listKey
	list  *sharedList
	// isOwn is set while this pool makes the list. pages and byteCount are then what it has read so far.
	isOwn     bool
	pages     [][]byte
	byteCount int
	// isUnusable is set if a page failed, or the list is too long to keep.
	isUnusable bool
}

// openGroupList waits for another pool's list, or begins one.
func (r *reconcile) openGroupList(ctx context.Context, kind pool.ReadKind) *listCursor {
	c := &listCursor{lists: r.driver.shared, key: listKey{r.key.groupKey, kind}}
	c.list, c.isOwn = c.lists.join(c.key, r.key, r.mustListAfresh, r.driver.now())
	if !c.isOwn {
		// To wait for another pool again would put every pool in line behind a list that hangs.
		if c.pages = c.list.wait(ctx); c.pages == nil {
			c.list, c.isOwn = c.lists.join(c.key, r.key, true, r.driver.now())
		}
	}
	return c
}

func (c *listCursor) sharedPage(index int) (body []byte, isShared bool) {
	if c.isOwn || index >= len(c.pages) {
		return nil, false
	}
	return c.pages[index], true
}

func (c *listCursor) addPage(body []byte) {
	c.byteCount += len(body)
	if c.isUnusable = c.isUnusable || body == nil || c.byteCount > maxSharedBytes; c.isOwn && !c.isUnusable {
		c.pages = append(c.pages, bytes.Clone(body))
	}
}

// finish ends a list that this pool makes, and shares it if it is complete.
func (c *listCursor) finish(isComplete bool) {
	if c == nil || !c.isOwn {
		return
	}
	if c.isOwn = false; isComplete && !c.isUnusable {
		c.list.pages = c.pages
	}
	c.lists.finish(c.key, c.list)
}

// join returns the latest list if the pool may read it. Otherwise it begins one, which the pool must make and finish.
func (s *sharedLists) join(key listKey, p poolKey, afresh bool, now time.Time) (list *sharedList, isOwn bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	list = s.latest[key]
	if list != nil && !afresh && !list.tooOldFor[p] && isWithin(s.life, list.began, now) {
		return list, false
	}
	list = &sharedList{began: now, tooOldFor: map[poolKey]bool{}, done: make(chan struct{})}
	s.latest[key] = list
	return list, true
}

func (s *sharedLists) finish(key listKey, list *sharedList) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if list.pages == nil && s.latest[key] == list {
		delete(s.latest, key)
	}
	close(list.done)
}

// wait returns nil if the list fails, or takes so long that the pool must keep the time for its own.
func (l *sharedList) wait(ctx context.Context) [][]byte {
	ctx, cancel := optionalShare(ctx)
	defer cancel()
	select {
	case <-l.done:
		return l.pages
	case <-ctx.Done():
		return nil
	}
}

// leaveSharedLists keeps every list that has begun so far from the pool's later reconciles.
func (r *reconcile) leaveSharedLists() {
	s := r.driver.shared
	if s == nil {
		return
	}
	now := r.driver.now()
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.latest, func(_ listKey, list *sharedList) bool { return now.Sub(list.began) >= s.life })
	for _, kind := range []pool.ReadKind{pool.ListScaleSets, pool.ListSettings} {
		if list := s.latest[listKey{r.key.groupKey, kind}]; list != nil {
			list.tooOldFor[r.key] = true
		}
	}
}
