package oracle

import (
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
)

// timeline prints a run, one line for each fault, call and change of the true state. A nil timeline prints nothing.
type timeline struct {
	output io.Writer
	// showsState also prints each saved State.
	showsState bool

	run *run
	// scaleSetNames has the names of the pool's scale sets. The lines call them A, B and C, in this order.
	scaleSetNames []string
	// trueState and published are the last lines of their kinds. A line that repeats one is not printed.
	trueState, published string
}

func (t *timeline) attach(r *run) {
	if t == nil {
		return
	}
	t.run = r
	intercept := r.env.Intercept
	r.env.Intercept = func(req *http.Request, next policy.Transporter) (*http.Response, error) {
		record := r.env.Azure.Record()
		resp, err := intercept(req, next)
		for _, listing := range record.Listings {
			target := strings.TrimSpace(string(listing.List) + " " + listing.ScaleSet)
			t.log("  list", "%s: %s", target, formatListing(listing))
		}
		return resp, err
	}
}

func (t *timeline) log(kind, format string, args ...any) {
	if t == nil {
		return
	}
	line, seconds := fmt.Sprintf(format, args...), 0
	if t.run != nil {
		line, seconds = t.abbreviateNames(line), int(t.run.now().Seconds())
	}
	_, _ = fmt.Fprintf(t.output, "%3d:%02d %-9s %s\n", seconds/60, seconds%60, kind, line)
}

// abbreviateNames replaces each scale set's name with its letter, and so a Node's name with one such as "A/2".
func (t *timeline) abbreviateNames(line string) string {
	for _, scaleSet := range t.run.listPoolScaleSets() {
		if !slices.Contains(t.scaleSetNames, scaleSet.Name) {
			t.scaleSetNames = append(t.scaleSetNames, scaleSet.Name)
		}
	}
	for index, name := range t.scaleSetNames {
		letter := string(rune('A' + index))
		line = strings.NewReplacer(name+"00000", letter+"/", name, letter).Replace(line)
	}
	return line
}

func (t *timeline) logAzureCall(call azuresim.Call) {
	if t == nil {
		return
	}
	target := strings.Join(strings.Fields(call.Resource+" "+call.Name+" "+call.Instance+" "+call.Action), " ")
	status := strings.TrimSpace(fmt.Sprint(call.Status, " ", call.Code))
	switch {
	case call.Method != http.MethodGet:
		t.log("write", "%s %s%s: %s", call.Method, target, formatBody(call.Body), status)
	case call.IsList() && call.Status == http.StatusOK: // The interceptor of attach prints its entries.
	case call.IsList():
		t.log("  list", "%s: %s", target, status)
	case call.Resource == "operations":
		t.log("  poll", "%s: %s %s", target, status, t.run.env.Azure.OperationStatus(call.Name))
	default:
		t.log("  get", "%s: %s", target, status)
	}
}

func formatBody(body azuresim.Object) (text string) {
	if capacity, found := azuresim.At[any](body, "sku.capacity").(float64); found {
		text += fmt.Sprintf(" capacity=%v", capacity)
	}
	if bounds := azuresim.At[azuresim.Object](body, "properties.profiles.capacity"); bounds != nil {
		text += fmt.Sprintf(" bounds=%v..%v", bounds["minimum"], bounds["maximum"])
	}
	if ids := azuresim.At[[]any](body, "instanceIds"); ids != nil {
		text += fmt.Sprintf(" %v", ids)
	}
	if azuresim.At[string](body, azuresim.Profile+"osProfile.customData") != "" {
		text += " customData"
	}
	return text
}

func formatScaleSet(s *azuresim.ScaleSet) string {
	text := fmt.Sprintf("%s capacity=%d etag=%s", s.Name, s.Capacity, strings.Trim(s.Etag(), `"`))
	if state := s.ProvisioningState(); state != "Succeeded" {
		text += " " + state
	}
	return text
}

func formatInstance(i *azuresim.Instance) string {
	if i.Provisioning == "succeeded" {
		return fmt.Sprint(i.ID)
	}
	return fmt.Sprintf("%d:%s", i.ID, i.Provisioning)
}

func formatListing(listing *azuresim.Listing) string {
	var entries []string
	for _, s := range listing.ScaleSets {
		entries = append(entries, formatScaleSet(&s))
	}
	for _, s := range listing.Settings {
		entries = append(entries, fmt.Sprintf("%s %d..%d", s.Target, s.Min, s.Max))
	}
	for _, i := range listing.Instances {
		entries = append(entries, formatInstance(&i))
	}
	text := "[" + strings.Join(entries, ", ") + "]"
	if listing.Stale || listing.Omitted > 0 {
		text += " (faulty)"
	}
	return text
}

func formatProviderIDs(providerIDs []string) string {
	var names []string
	for _, providerID := range providerIDs {
		names = append(names, path.Base(path.Dir(path.Dir(providerID)))+"/"+path.Base(providerID))
	}
	return "[" + strings.Join(names, " ") + "]"
}

func (t *timeline) logClusterCall(call clustersim.Call) {
	switch {
	case t == nil:
	case call.Method == clustersim.Drain:
		t.log("drain", "%s %s", formatProviderIDs(call.Drain.ProviderIDs), call.Drain.Cause)
	case call.Method == clustersim.SaveState && t.showsState:
		t.log("  save", "%v", call.State)
	case call.Method == clustersim.Publish:
		if line := formatProviderIDs(call.Status.ProviderIDList); line != t.published {
			t.published = line
			t.log("publish", "%s", line)
		}
	}
}

// logResult prints the wait, the warnings and the error of the latest reconcile.
func (t *timeline) logResult() {
	if t == nil {
		return
	}
	result := t.run.env.Result
	if result.Plan.Waiting.Code != "" {
		t.log("  wait", "%.140v", result.Plan.Waiting)
	}
	for _, warning := range result.Plan.Warnings {
		t.log("  warning", "%v", warning.Code)
	}
	if err := t.run.env.Err; err != nil {
		t.log("  error", "%.160s", strings.Join(strings.Fields(err.Error()), " "))
	} else if result.Plan.Settled {
		t.log("  result", "settled, gone=%v", result.Gone)
	}
}

func (t *timeline) logTrueState(nodes []*clustersim.Node) {
	if t == nil {
		return
	}
	line := fmt.Sprintf("expected=%d live=%d serving=%d", t.run.expectedSize,
		countNodes(nodes, (*clustersim.Node).IsLive), countNodes(nodes, (*clustersim.Node).IsServing))
	for _, scaleSet := range t.run.listPoolScaleSets() {
		line += " | " + formatScaleSet(scaleSet)
		if setting := t.run.env.Azure.SettingOf(scaleSet.Name); setting != nil {
			line += fmt.Sprintf(" bounds=%d..%d", setting.Min, setting.Max)
		}
		for _, instance := range scaleSet.Instances {
			line += " " + formatInstance(instance)
			if node := t.run.env.Cluster.NodeOf(scaleSet, instance); node.Drained {
				line += ":drained"
			} else if node.Cordoned {
				line += ":cordoned"
			}
		}
	}
	if line != t.trueState {
		t.trueState = line
		t.log("TRUE", "%s", line)
	}
}
