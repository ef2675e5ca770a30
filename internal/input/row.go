package input

import "slices"

// Row declares one input, or one member of an input that is an object.
type Row struct {
	// Name is the key in a document, and the JSON tag of the field that holds the value.
	Name string
	Form Form
	// Description documents a variable or a member for users. It need not repeat the default, the range or the choices.
	Description string
	// Default replaces a field's zero value. A field whose zero value is also a
	// valid choice, such as false where the default is true, must be a pointer.
	Default any
	// Required is for a member of an object, or an item of a list, that may not be left out or null.
	Required bool
	// Effect is what a change does. A member of an object has none of its own.
	Effect Effect
	// WhileAutoscaling, if it is set, replaces Effect while autoscaling is enabled.
	WhileAutoscaling Effect
	// CheckedWith names the other inputs that the check of this one reads. If one
	// of them cannot be parsed, a fault in this one may be false and is not reported.
	CheckedWith []string
	// Property is set for a variable whose value is one property of the scale set.
	Property Property
	// Sample is a valid value other than the default, from which the tests make
	// their cases. A flag or a resource ID needs none.
	Sample any
}

// Property says where a text, a flag or a whole number goes in the scale set.
// With the effect [InModel] it is updated in place, and with [InName] it never is.
type Property struct {
	// Path is the JSON keys from the top of the scale set, joined by dots. It cannot enter a list.
	Path string
	// Off is the value that an update sends while the variable is unset, whoever set the property. Without it
	// the scale set keeps its last value. For a flag it is always false.
	Off string
	// Noun names a property with the effect InName, as in "Azure cannot change the disk controller".
	Noun string
	// AzureChooses is for a property with the effect InName to which Azure gives a
	// value of its own while it is unset. A list that lacks it shows no difference.
	AzureChooses bool
}

// Off returns the text that means the same as leaving the input unset, or "".
func (r Row) Off() string {
	if r.Form.Kind == Bool {
		return "false"
	}
	return r.Property.Off
}

// All returns every row: the contract's, then the user's variables.
func All() []Row { return slices.Concat(Contract, Variables) }

// Find returns the row with the name.
func Find(rows []Row, name string) (Row, bool) {
	for i := range rows {
		if rows[i].Name == name {
			return rows[i], true
		}
	}
	return Row{}, false
}

func listNames(rows []Row) (names []string) {
	for index := range rows {
		names = append(names, rows[index].Name)
	}
	return names
}

// Effect is what a change of an input does to a pool.
type Effect struct {
	// Kind is the value of a lifecycle.Effect.
	Kind string
	// Reason is for people.
	Reason string
}

const (
	updateModel   = "UpdateModel"
	updateSetting = "UpdateSetting"
)

// The effects that other packages look for.
var (
	InModel      = Effect{updateModel, "new instances get it, and running ones are left alone"}
	InCustomData = Effect{updateModel, "it goes into the custom data, which only new instances read"}
	InName       = Effect{"Replace", "it is part of the scale set's name, so a new scale set replaces the old one"}
)

var (
	inTags          = Effect{"UpdateTags", "the scale set and its autoscale setting are tagged in place"}
	inSetting       = Effect{updateSetting, "the autoscale setting is written or deleted"}
	paceOfRoll      = noEffect("it only sets the pace of a roll")
	atModelLimit    = noEffect("it only matters once Azure's limit of ten models is reached")
	whileNotScaling = noEffect("it is used only while autoscaling is on")
	unused          = noEffect("it is accepted and not used")
)

func noEffect(reason string) Effect { return Effect{"None", reason} }
