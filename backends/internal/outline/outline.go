// Package outline writes the schemas that adapters publish: as much of a
// service's types as fits a size, in terms that model providers accept.
//
// Structure is chosen first, the most likely to be needed before the rest.
// Descriptions get the room that remains.
package outline

import (
	"math"
	"sort"
)

// The sizes of published schemas. A model reads the input's.
const (
	InputBytes  = 15 << 10
	OutputBytes = 4 << 10
)

// Node is the schema of one value. [Fit] never changes it, so it may stand in many places.
type Node struct {
	Types []string
	// Description is the author's text, which may be shortened. Note follows it, and says what the keywords cannot.
	Description, Note string
	// Enum holds the allowed values, as JSON.
	Enum []string
	// Keywords are further members of the schema, as JSON with no braces around them.
	Keywords string
	// Items is the schema of an array's items, and Values that of a map's values. A map has no Object.
	Items, Values *Node
	// Object is set if the value can be an object with known fields.
	Object *Object
}

// Object is a type with fields. Nodes of one type share it, which is how recursion is found.
type Object struct {
	// Fields is a function since they may lead back to the object. It is called often, so it should keep its result.
	Fields func() []Field
	// Note is added to the description where the fields are spelled out.
	Note string
	// Closed says that a name which is no field is refused. The schema says so where all the fields are spelled out.
	Closed bool
}

// Field is a property of an object.
type Field struct {
	Name     string
	Node     *Node
	Required bool
	// Minor marks a field that a caller rarely sets.
	Minor bool
}

// Fit returns the schema of an object in at most size bytes. It is larger only
// if the names and types of the object's own fields need more.
func Fit(root *Node, size int) []byte {
	top, whole := choose(root, size)
	if !whole {
		// A schema that is cut anyway keeps some room for the descriptions that matter most.
		top, _ = choose(root, size*4/5)
	}
	if full := top.write(nil, math.Inf(1)); len(full) <= size {
		return full
	}
	// The first step leaves out the notes, the second only the descriptions, and each further one allows those a tenth more.
	allowance := func(step int) float64 {
		if step < 2 {
			return float64(step - 1)
		}
		return minDescription * math.Pow(1.1, float64(step-2))
	}
	var text []byte
	tooFar := sort.Search(96, func(step int) bool {
		text = top.write(text[:0], allowance(step))
		return len(text) > size
	})
	return top.write(nil, allowance(tooFar-1))
}
