package pool

import (
	"fmt"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/window"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
)

// MaintenanceWindow is a weekly period in which a roll or the maximum age may replace instances.
type MaintenanceWindow struct {
	// Days are those on which it opens, such as "Sat" or "Saturday", in any letter case. None means every day.
	Days []string `json:"days,omitempty"`
	// Start is a time of day, such as "22:00".
	Start string `json:"start"`
	// Hours is 1 to 168. The window may cross midnight.
	Hours int `json:"hours"`
	// UTCOffset is that of Days and Start, such as "+01:00", and defaults to UTC. It cannot be a time zone's name.
	UTCOffset string `json:"utc_offset,omitempty"`
}

const (
	maxWindows = 20
	// idleNodeSeconds is how long cluster-autoscaler leaves an idle node, by default.
	idleNodeSeconds = 600
)

// windows reads the maintenance windows, and adds their faults.
func (v Variables) windows(fs *faults) (windows []window.Window) {
	if n := len(v.MaintenanceWindows); n > maxWindows {
		fs.add(ErrInvalid, "maintenance_windows", "has %d windows; keep at most %d", n, maxWindows)
		return nil
	}
	for n, given := range v.MaintenanceWindows {
		read := func(key string, parse func(string) (int64, error), text string) int64 {
			seconds, err := parse(text)
			fs.addAll(ErrInvalid, fmt.Sprintf("maintenance_windows[%d].%s", n, key), err)
			return seconds
		}
		w := window.Window{Hours: given.Hours}
		for i, day := range given.Days {
			w.Days = append(w.Days, read(fmt.Sprintf("days[%d]", i), window.ParseDay, day))
		}
		w.Start, w.Offset = read("start", window.ParseStart, given.Start), read("utc_offset", window.ParseOffset, given.UTCOffset)
		windows = append(windows, w)
	}
	return windows
}

// warnOfDisruption tells of limits that are valid and work badly together.
func (v Variables) warnOfDisruption(ns *notices, hasOutsideScaler bool) {
	if seconds := ptr.Value(v.MinReadySeconds); hasOutsideScaler && seconds >= idleNodeSeconds {
		ns.add(WarnMinReadyOutlastsScaler, "min_ready_seconds is %d, and cluster-autoscaler removes an idle node after ten minutes, "+
			"so a roll could start new nodes for ever; lower it, or annotate a roll's new Nodes with scale-down-disabled", seconds)
	}
	if v.DrainTimeoutSeconds != nil && v.MaxConcurrentDrains == lifecycle.DrainPercent(100) && v.RollMaxSurge.IsZero() {
		ns.add(WarnDrainTimeoutUnpaced, "a roll drains all old nodes at once, so drain_timeout_seconds would run out for all together; "+
			"lower max_concurrent_drains or set roll_max_surge")
	}
}
