package pool_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

func ExampleDescribeVariables() {
	for _, variable := range pool.DescribeVariables() {
		if variable.Name == "os_disk_size_gib" {
			fmt.Println(variable.Type, string(variable.Default), *variable.Minimum, *variable.Maximum, variable.Description)
		}
	}
	// Output: integer 128 30 4095 Size of the OS disk in GiB.
}

// matchesSchema reports whether a decoded JSON value has the type of schema, at every level.
func matchesSchema(value any, schema pool.VariableSchema) bool {
	switch value := value.(type) {
	case bool:
		return schema.Type == pool.JSONBoolean
	case string:
		isAllowed := schema.Enum == nil || slices.Contains(schema.Enum, value)
		return (schema.Type == pool.JSONString && isAllowed) || schema.Type == pool.JSONIntOrString
	case float64:
		acceptsInteger := schema.Type == pool.JSONInteger || schema.Type == pool.JSONIntOrString
		return schema.Type == pool.JSONNumber || (acceptsInteger && value == math.Trunc(value))
	case []any:
		isMismatch := func(item any) bool { return !matchesSchema(item, *schema.Element) }
		return schema.Type == pool.JSONArray && !slices.ContainsFunc(value, isMismatch)
	case map[string]any:
		return schema.Type == pool.JSONObject && membersMatchSchema(value, schema)
	}
	return false
}

func membersMatchSchema(object map[string]any, schema pool.VariableSchema) bool {
	for key, member := range object {
		index := slices.IndexFunc(schema.Fields, func(field pool.VariableSchema) bool { return field.Name == key })
		if (schema.Element != nil && !matchesSchema(member, *schema.Element)) ||
			(schema.Fields != nil && (index < 0 || !matchesSchema(member, schema.Fields[index]))) {
			return false
		}
	}
	return true
}

func TestSchemaMatchesEncodedVariables(t *testing.T) {
	allEdits := edits(t)
	for _, schema := range pool.DescribeVariables() {
		variables := inputs(t, fmt.Sprintf(`{%q:%s}`, schema.Name, allEdits[lifecycle.Input(schema.Name)].value)).Variables
		if value := fixture.Object(t, variables)[schema.Name]; !matchesSchema(value, schema) {
			t.Errorf("%s is encoded as %v, which does not match %+v", schema.Name, value, schema)
		}
		if schema.Default != nil {
			explicit := inputs(t, fmt.Sprintf(`{%q:%s}`, schema.Name, schema.Default))
			if changes := pool.Changes(inputs(t, fmt.Sprintf(`{%q:null}`, schema.Name)), explicit); len(changes) > 0 {
				t.Errorf("%s is not the default of %s: %v", schema.Default, schema.Name, changes)
			}
		}
	}
}

func TestEverySchemaHasDescription(t *testing.T) {
	for pending := pool.DescribeVariables(); len(pending) > 0; pending = pending[1:] {
		schema := pending[0]
		if !strings.HasSuffix(schema.Description, ".") {
			t.Errorf("%s has the description %q, expected a sentence", schema.Name, schema.Description)
		}
		if pending = append(pending, schema.Fields...); schema.Element != nil {
			pending = append(pending, schema.Element.Fields...)
		}
	}
}
