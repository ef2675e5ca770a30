package sandbox

import (
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
)

// queue is the controller's work queue, with its delays on the simulated clock.
// The controller so runs unchanged, and an hour of its life takes seconds.
type queue struct {
	workqueue.TypedRateLimitingInterface[ctrl.Request]
	now func() time.Time

	mu      sync.Mutex
	due     map[ctrl.Request]time.Time
	waiting bool
	working bool
	events  int // how often a watch has asked for a reconcile
}

func newQueue(now func() time.Time) *queue {
	return &queue{
		TypedRateLimitingInterface: workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[ctrl.Request]()),
		now:                        now,
		due:                        map[ctrl.Request]time.Time{},
	}
}

func (q *queue) Add(req ctrl.Request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.events++
	q.waiting = true
	q.TypedRateLimitingInterface.Add(req)
}

func (q *queue) AddAfter(req ctrl.Request, delay time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.due[req] = q.now().Add(delay)
}

func (q *queue) Get() (ctrl.Request, bool) {
	req, shutdown := q.TypedRateLimitingInterface.Get()
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.due, req)
	q.waiting, q.working = false, true
	return req, shutdown
}

func (q *queue) Done(req ctrl.Request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.TypedRateLimitingInterface.Done(req)
	q.waiting, q.working = q.Len() > 0, false
}

// releaseDue queues the requests whose delay has passed.
func (q *queue) releaseDue() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for req, at := range q.due {
		if !at.After(q.now()) {
			delete(q.due, req)
			q.waiting = true
			q.TypedRateLimitingInterface.Add(req)
		}
	}
}

func (q *queue) isIdle() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return !q.waiting && !q.working
}

func (q *queue) eventCount() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.events
}
