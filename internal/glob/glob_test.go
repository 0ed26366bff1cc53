package glob

import "testing"

func TestStarStandsForAnyText(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"get*Stock*", "getLowStockAlert", true},
		{"get*Stock*", "getStock", true},
		{"get*Stock*", "reserveStock", false},
		{"file:///*", "file:///a/b", true},
		{"stock://{code}", "stock://{code}", true},
		{"a?[c]", "abc", false},
		{"ab*ba", "aba", false},
		{"*a*a", "a", false},
		{"get", "getStock", false},
	} {
		if got := Any([]string{"none", c.pattern}, c.name); got != c.want {
			t.Errorf("%q on %q gives %t", c.pattern, c.name, got)
		}
	}
}
