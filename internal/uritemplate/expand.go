package uritemplate

import "strings"

// Expand fills the template in. A variable that has no value is left out.
func (t *Template) Expand(values map[string]string) string {
	var out strings.Builder
	for _, part := range t.parts {
		out.WriteString(part.literal)
		lead, keep := part.first, ""
		if part.reserved {
			keep = reserved
		}
		for _, v := range part.variables {
			value, given := values[v.name]
			if !given {
				continue
			}
			out.WriteString(lead)
			if part.named {
				out.WriteString(v.name + part.equals(value))
			}
			escape(&out, v.cut(value), keep, false)
			lead = part.separator
		}
	}
	return out.String()
}

// equals returns what stands between a name and its value.
func (o operator) equals(value string) string {
	if value == "" && o.first == ";" {
		return ""
	}
	return "="
}

// cut returns as many characters of value as the variable's limit allows.
func (v variable) cut(value string) string {
	count := 0
	for at := range value {
		if count++; v.limit > 0 && count > v.limit {
			return value[:at]
		}
	}
	return value
}
