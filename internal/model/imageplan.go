package model

import (
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

const fieldPlan = "image_plan"

// imagePlan is the purchase plan of a paid image.
type imagePlan struct {
	Plan Plan
}

// Plan names a purchase plan. Its letter case matters, and the zero value is none.
type Plan struct {
	Name      string
	Publisher string
	Product   string
}

// text is in the digest, so it never changes.
func (p Plan) text() string {
	if p == (Plan{}) {
		return ""
	}
	return p.Publisher + ":" + p.Product + ":" + p.Name
}

func (i imagePlan) create(body newBody) {
	if p := i.Plan; p != (Plan{}) {
		body.Plan = &armcompute.Plan{Name: &p.Name, Publisher: &p.Publisher, Product: &p.Product}
	}
}

func (i imagePlan) diff(d *differ) {
	p := ptr.Value(d.observed.Plan)
	if have := (Plan{ptr.Value(p.Name), ptr.Value(p.Publisher), ptr.Value(p.Product)}); i.Plan != (Plan{}) && have != i.Plan {
		d.refuse(fieldPlan, "purchase plan", have.text(), i.Plan.text())
	}
}

func (i imagePlan) describe() []Change { return ifSet(fieldPlan, i.Plan.text()) }
