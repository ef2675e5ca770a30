package input

// Form says how a value is parsed, checked and compared. Forms nest, as in a list of objects.
type Form struct {
	Kind Kind
	// Spellings are the canonical spellings of a Choice. A value that differs from
	// one only in letter case becomes that one.
	Spellings []string
	// OnlySpellings makes any other value a fault.
	OnlySpellings bool
	// CaseSensitive disables the conversion of a value's letter case to that of Spellings.
	CaseSensitive bool
	// Range, if it is set, bounds an Int.
	Range Range
	// Resource, if it is set, makes a Text a resource ID that ends like this. A
	// single letter stands for a name.
	Resource string
	// MaxText, if it is set, lowers the limit on a text's length.
	MaxText int
	// Printable rejects control characters in a text.
	Printable bool
	// Item is the form of a List's items.
	Item *Form
	// Members are the keys of an Object or a LooseObject.
	Members []Row
	// Check, if it is set, checks an Object whose members all parsed. It gets the
	// members that the document sets, since a Go value cannot tell 0 from absent.
	Check func(present Fields) error
	// InString also takes an object or a list written as JSON in a string, which is the
	// only way that a ConfigMap can hold one.
	InString bool
	// AnyCase makes texts that differ only in letter case the same value.
	AnyCase bool
	// AsSet ignores repeated items in a List.
	AsSet bool
	// Ordered makes the order of a List's items significant.
	Ordered bool
}

// Kind is the shape of a value. Each names the Go type of its [Field], which may
// also be a pointer to that type.
type Kind int

// The kinds of value.
const (
	// Text is a string. A number or a boolean converts to its text, as in Terraform.
	Text Kind = iota
	// Choice is Text that may not be "", because in Go that selects the default.
	Choice
	// Verbatim is a string or a [ScalarField]. A number or a boolean is a fault.
	Verbatim
	// CountOrPercent is a [ScalarField] that is written like 2 or "25%".
	CountOrPercent
	// Bool is a bool.
	Bool
	// Int is an int that fits 32 bits.
	Int
	// Number is a float64.
	Number
	// TextMap is a map[string]string.
	TextMap
	// RawObject is a json.RawMessage that holds any object.
	RawObject
	// List is a slice. The order of its items matters only with [Form.Ordered].
	List
	// Object is a struct. An unknown key is a fault.
	Object
	// LooseObject is a struct of strings in which unknown keys and wrong types are
	// ignored. It is for inputs that are not used.
	LooseObject
)

var (
	text           = Form{Kind: Text}
	verbatim       = Form{Kind: Verbatim}
	countOrPercent = Form{Kind: CountOrPercent}
	boolean        = Form{Kind: Bool}
	integer        = Form{Kind: Int}
	number         = Form{Kind: Number}
	anyCaseText    = Form{Kind: Text, AnyCase: true}
	textMap        = Form{Kind: TextMap}
	rawObject      = Form{Kind: RawObject}
)

// IsScalar reports whether the value is a text, a flag or a whole number.
func (f *Form) IsScalar() bool {
	return f.Kind == Text || f.Kind == Choice || f.Kind == Bool || f.Kind == Int
}

func oneOf(spellings ...string) Form {
	return Form{Kind: Choice, Spellings: spellings, OnlySpellings: true}
}

func between(least, most int) Form { return Form{Kind: Int, Range: Range{least, most}} }

func idOf(resource string) Form { return Form{Kind: Text, AnyCase: true, Resource: resource} }

func listOf(item Form) Form { return Form{Kind: List, Item: &item} }

func setOf(item Form) Form { return Form{Kind: List, Item: &item, AsSet: true} }

func sequenceOf(item Form) Form { return Form{Kind: List, Item: &item, Ordered: true} }

func orInString(f Form) Form {
	f.InString = true
	return f
}
