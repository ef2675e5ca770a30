// Command crdschema adds the library's variables to the schemas of the CRD files that its arguments name.
// The script "generate" runs it on the output of controller-gen.
//
// The library converts types as Terraform does, so stored objects may have "true" for a boolean or the JSON
// text of a list. A CRD has no union types. So a variable that has several valid types gets no type in the
// schema, and its description starts with the canonical one. Defaults are in the description too: the library
// distinguishes an unset variable from one that is set to its default.
package main

import (
	"fmt"
	"os"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

type schema = apiextensionsv1.JSONSchemaProps

func main() {
	for _, path := range os.Args[1:] {
		if err := rewriteFile(path); err != nil {
			fmt.Fprintf(os.Stderr, "crdschema: %s: %v\n", path, err)
			os.Exit(1)
		}
	}
}

func rewriteFile(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.UnmarshalStrict(text, &crd); err != nil {
		return err
	}
	for _, version := range crd.Spec.Versions {
		addVariables(version.Schema.OpenAPIV3Schema.Properties)
	}
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&crd)
	if err != nil {
		return err
	}
	delete(object, "status")
	if text, err = yaml.Marshal(object); err != nil {
		return err
	}
	return os.WriteFile(path, append([]byte("---\n"), text...), 0o600)
}

// addVariables fills each property named "variables". It keeps unknown fields,
// because pruning a misspelled variable would silently select its default.
func addVariables(properties map[string]schema) {
	for name, property := range properties {
		if name != "variables" {
			addVariables(property.Properties)
			continue
		}
		property.Properties = map[string]schema{}
		for _, variable := range pool.DescribeVariables() {
			property.Properties[variable.Name] = convertSchema(variable)
		}
		properties[name] = property
	}
}

func convertSchema(v pool.VariableSchema) schema {
	s := schema{Description: formatDescription(v)}
	switch isVariable := v.Effect != ""; {
	case v.Type == pool.JSONString && (v.Enum != nil || isVariable && v.Name != "roll_token"):
		s.Type = "string" // No number or boolean is a valid value.
	case v.Type == pool.JSONInteger || v.Type == pool.JSONIntOrString:
		s.XIntOrString = true
	default:
		s.XPreserveUnknownFields = new(true)
	}
	if v.Enum != nil {
		s.Pattern = "^(?i:" + strings.Join(v.Enum, "|") + ")?$"
	}
	// The library does not check the CPU thresholds for an external autoscaler.
	if v.Minimum != nil && v.Maximum != nil && !strings.HasSuffix(v.Name, "_cpu_percent") {
		s.Minimum, s.Maximum = new(float64(*v.Minimum)), new(float64(*v.Maximum))
	}
	if v.Type == pool.JSONArray && v.Element != nil {
		s.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: new(convertSchema(*v.Element))}
	}
	for _, field := range v.Fields {
		if s.Properties == nil {
			s.Properties = map[string]schema{}
		}
		s.Properties[field.Name] = convertSchema(field)
	}
	return s
}

func formatDescription(v pool.VariableSchema) string {
	if v.Name == "" {
		return ""
	}
	parts := []string{"Type: " + formatType(v) + "."}
	switch {
	case v.Required:
		parts = append(parts, "Required.")
	case v.Default != nil:
		parts = append(parts, "Default: "+string(v.Default)+".")
	default:
		parts = append(parts, "Default: unset.")
	}
	if v.Enum != nil {
		parts = append(parts, "Values: "+strings.Join(v.Enum, ", ")+".")
	}
	if v.Minimum != nil && v.Maximum != nil {
		parts = append(parts, fmt.Sprintf("Range: %d to %d.", *v.Minimum, *v.Maximum))
	}
	effects := map[lifecycle.Effect]string{
		lifecycle.Replace:     " A change starts a roll.",
		lifecycle.UpdateModel: " A change reaches only new instances, unless roll_on_change lists it.",
	}
	return strings.Join(parts, " ") + "\n" + v.Description + effects[v.Effect]
}

func formatType(v pool.VariableSchema) string {
	switch {
	case v.Element != nil && v.Type == pool.JSONArray:
		return "array of " + formatType(*v.Element)
	case v.Element != nil:
		return "map of " + formatType(*v.Element)
	}
	return string(v.Type)
}
