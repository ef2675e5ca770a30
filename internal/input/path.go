package input

import (
	"strconv"

	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

func formatIndex(index int) string { return "[" + strconv.Itoa(index) + "]" }

// joinPath joins keys and results of [formatIndex] into a path like "data_disks[1].lun".
func joinPath(parts ...string) string {
	var path string
	for _, part := range parts {
		if path != "" && (part == "" || part[0] != '[') {
			path += "."
		}
		path += sanitizePath(part)
	}
	return path
}

// sanitizePath quotes and truncates a path that is too long or needs escapes, so that it prints on one line.
func sanitizePath(path string) string {
	quoted := quote.Text(path)
	if quoted == `"`+path+`"` {
		return path
	}
	return quoted
}
