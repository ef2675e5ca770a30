package conformance

import (
	"bytes"
	"path"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

// requestKinds gives each kind of request, as the simulator names it, its body's definition in Azure's specification.
var requestKinds = map[string]string{
	"PUT scaleSets":                scaleSetSpec + "VirtualMachineScaleSet",
	"PATCH scaleSets":              scaleSetSpec + "VirtualMachineScaleSetUpdate",
	"POST scaleSets delete":        scaleSetSpec + "VirtualMachineScaleSetVMInstanceRequiredIDs",
	"POST scaleSets manualupgrade": scaleSetSpec + "VirtualMachineScaleSetVMInstanceRequiredIDs",
	"PUT settings":                 "monitor/resource-manager/Microsoft.Insights/stable/2022-10-01/autoscale_API.json#/definitions/AutoscaleSettingResource",
}

const scaleSetSpec = "compute/resource-manager/Microsoft.Compute/ComputeRP/stable/2024-03-01/virtualMachineScaleSet.json#/definitions/"

// specification holds a schema for each kind of request.
type specification map[string]*jsonschema.Schema

// readSpecification skips the test, and says so, where the files are absent.
func readSpecification(t *testing.T) specification {
	fixture.Recorded(t, "spec/SOURCES.txt")
	spec := specification{}
	for kind, definition := range requestKinds {
		compiler := jsonschema.NewCompiler()
		compiler.UseLoader(specLoader{t, strings.HasPrefix(kind, "PATCH")})
		schema, err := compiler.Compile("file:///" + definition + "Body")
		fixture.Check(t, err)
		spec[kind] = schema
	}
	return spec
}

func (s specification) validate(kind string, body []byte) error {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	if err != nil {
		return err
	}
	return s[kind].Validate(value)
}

// specLoader reads only local files. Their schemas describe answers too, and allow
// any further property, so it narrows them to what a request may hold.
type specLoader struct {
	t *testing.T
	// takesNull is for a PATCH, in which a null removes a value.
	takesNull bool
}

type schema = map[string]any

func (l specLoader) Load(url string) (any, error) {
	file := fixture.Recorded(l.t, path.Join("spec/specification", strings.TrimPrefix(url, "file:///")))
	definitions := schema{}
	for name, definition := range fixture.Decode[struct{ Definitions map[string]schema }](l.t, bytes.TrimPrefix(file, []byte("\uFEFF"))).Definitions {
		l.narrowMembers(definition)
		definitions[name], definitions[name+"Body"] = definition, l.narrowed(schema{"$ref": "#/definitions/" + name})
	}
	return schema{"definitions": definitions}, nil
}

func (l specLoader) narrowMembers(s schema) {
	properties, _ := s["properties"].(schema)
	for name, property := range properties {
		properties[name] = l.narrowed(property.(schema))
	}
	for _, key := range []string{"items", "additionalProperties"} {
		if inner, has := s[key].(schema); has {
			s[key] = l.narrowed(inner)
		}
	}
}

// narrowed closes an object where it is used. Its definition must stay open, since others extend it.
func (l specLoader) narrowed(s schema) any {
	if s["readOnly"] == true {
		return false
	}
	if l.narrowMembers(s); s["$ref"] != nil || s["properties"] != nil {
		s["unevaluatedProperties"] = false
	}
	if l.takesNull {
		return schema{"if": schema{"type": "null"}, "else": s}
	}
	return s
}
